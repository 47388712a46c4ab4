/* On two ranks: more than 2 GiB in one move, and an array far larger than memory. */
#include "twins.h"

#define ROW ((size_t)1 << 18)
#define ROWS ((size_t)2200)

static const char sampler[] = "kernel void sample(global const uint *src, global uint *dst) {\n"
                              "    size_t row = get_global_id(0);\n"
                              "    dst[row] = src[row << 18] + src[((row + 1) << 18) - 1];\n"
                              "}\n";

/* The first rank holds the input and the second the output, so all the input moves. */
static void a_move_past_2_gib_arrives_whole(void **state) {
    clf_fleet *fleet = clf_mpi_fleet(part);
    clf_interval all = {0, ROWS}, none = {0, 0};
    clf_array *src =
        clf_array_spread(fleet, CLF_U32, 2, (size_t[]){ROWS, ROW}, rank ? none : all, NULL);
    clf_array *dst = clf_array_spread(fleet, CLF_U32, 1, &all.count, rank ? all : none, NULL);
    uint32_t *rows = clf_array_write(src, NULL);
    for (uint32_t row = 0; !rank && row < ROWS; row++) {
        rows[row * ROW] = row << 16;
        rows[row * ROW + ROW - 1] = row + 1;
    }
    clf_launch *launch = launch_source(fleet, sampler, ROWS);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_mpi_launch *prepared = prepare(launch);
    run_together(prepared);
    assert_true(clf_mpi_usage(prepared, CLF_MPI_BYTES_SENT) == (double)(!rank * ROWS * ROW * 4));
    const uint32_t *sums = clf_array_read(dst, NULL);
    for (uint32_t row = 0; rank && row < ROWS; row++)
        assert_int_equal(sums[row], (row << 16) + row + 1);
    clf_mpi_launch_release(prepared);
    clf_array_release(dst);
    clf_array_release(src);
}

/* This is one process of many, with 1 MiB of 1 TiB. */
static void only_the_rows_held_take_memory(void **state) {
    clf_error *error = NULL;
    clf_fleet *fleet = clf_mpi_fleet(part);
    clf_interval row = {(size_t)3 << 18, 1};
    clf_array *src = clf_array_spread(fleet, CLF_U32, 2, (size_t[]){1 << 20, ROW}, row, &error);
    clf_array *dst = clf_array_like(src, &error);
    clf_launch *launch = clf_gain(src, dst, 2, 1, &error);
    uint32_t *values = clf_array_write(src, &error);
    clf_joint *joint = clf_joint_new(fleet, launch, &error);
    assert_no_error(error);
    values[ROW - 1] = 20;
    size_t steps = clf_joint_steps(joint) >> 20;
    bool has_more = true;
    clf_joint_start(joint, &error);
    clf_job_release(clf_joint_submit(joint, (clf_interval){row.first * steps, steps}, &error));
    clf_joint_next(joint, &has_more, &error);
    const uint32_t *results = clf_array_read(dst, &error);
    assert_no_error(error);
    assert_true(!has_more && results[0] == 1 && results[ROW - 1] == 41);
    clf_joint_release(joint);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_move_past_2_gib_arrives_whole),
        cmocka_unit_test(only_the_rows_held_take_memory),
    };
    return run_on_ranks(tests, COUNT(tests), argc, argv);
}
