/* Ranks hold rows, and here their steps are columns, so all that moves between them has gaps. */
#include "library/blocks.h"
#include "twins.h"

#define ROWS ((size_t)23)
#define WIDTH ((size_t)40)
#define ALL (ROWS * WIDTH)

static block_work work_on(const twins *src, const twins *dst, int which, block_work work) {
    work.src.array = src->as[which];
    work.dst.array = dst->as[which];
    return work;
}

static void only_the_columns_that_steps_touch_move(void **state) {
    uint64_t seed = 1;
    clf_fleet *fleet = clf_mpi_fleet(part);
    double all_sent = 0;
    for (int round = 0; round < 20; round++) {
        shuffle_speeds(&seed);
        twins src = make_twins(&seed, CLF_U32, 2, (size_t[]){ROWS, WIDTH}, 1000);
        twins dst = make_twins(&seed, CLF_U32, 2, (size_t[]){ROWS, WIDTH}, 1000);
        size_t columns = pick(&seed, 1, WIDTH / 2);
        block_work work = {.src = {NULL, pick(&seed, 0, WIDTH - columns), {WIDTH, ALL, ALL, ALL}},
                           .dst = {NULL, pick(&seed, 0, WIDTH - columns), {WIDTH, ALL, ALL, ALL}},
                           .counts = {columns, ROWS, 1, 1, 1},
                           .access = CLF_WRITE};
        block_work whole = work_on(&src, &dst, WHOLE, work);
        block_work spread = work_on(&src, &dst, SPREAD, work);
        do_block_work(&whole, clf_array_read(src.as[WHOLE], NULL), NULL,
                      clf_array_write(dst.as[WHOLE], NULL));
        clf_mpi_launch *launch = prepare(clf_launch_of(fleet, new_block_task(&spread), NULL));
        run_together(launch);

        /* A rank sends its rows of the others' columns, and its columns of their rows. */
        size_t steps = (size_t)clf_mpi_usage(launch, CLF_MPI_STEPS);
        size_t elements = src.rows.count * (columns - steps) + steps * (ROWS - dst.rows.count);
        assert_int_equal(clf_mpi_usage(launch, CLF_MPI_BYTES_SENT), elements * sizeof(uint32_t));
        all_sent += (double)elements;
        clf_mpi_launch_release(launch);
        end_twins(&src);
        end_twins(&dst);
    }
    assert_true(all_sent > 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_columns_that_steps_touch_move)};
    return run_on_ranks(tests, COUNT(tests), argc, argv);
}
