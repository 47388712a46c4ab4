/* Ranks hold rows, and here their steps are columns, so all that moves between them has gaps. */
#include "library/blocks.h"
#include "library/strips.h"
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

static strip_work strips_on(const twins *arrays, int which, strip_work work) {
    work.src = arrays[0].as[which];
    work.table = arrays[1].as[which];
    work.seed = work.dst = arrays[2].as[work.access == CLF_MERGED ? WHOLE : which];
    return work;
}

/* An array that is merged is not spread, so its result is worked out in a copy. */
static void run_strips(uint64_t *seed, strip_work work) {
    twins arrays[3];
    shuffle_speeds(seed);
    for (size_t i = 0; i < COUNT(arrays); i++)
        arrays[i] = make_twins(seed, CLF_U32, 2, (size_t[]){ROWS, WIDTH}, UINT32_MAX);
    work.rows = ROWS;
    work.steps = work.reading = work.width = WIDTH;
    work.table_end = ALL;
    strip_work whole = strips_on(arrays, WHOLE, work), spread = strips_on(arrays, SPREAD, work);
    uint32_t start[ALL], expected[ALL];
    memcpy(start, clf_array_read(arrays[2].as[WHOLE], NULL), sizeof start);
    memcpy(expected, start, sizeof start);
    do_strip_work(&whole, clf_array_read(arrays[0].as[WHOLE], NULL),
                  clf_array_read(arrays[1].as[WHOLE], NULL), expected, expected);
    clf_mpi_launch *launch =
        prepare(clf_launch_of(clf_mpi_fleet(part), new_strip_task(&spread), NULL));
    run_together(launch);
    clf_mpi_launch_release(launch);
    if (work.access == CLF_MERGED)
        assert_memory_equal(clf_array_read(arrays[2].as[WHOLE], NULL), expected, sizeof expected);
    memcpy(clf_array_write(arrays[2].as[WHOLE], NULL), work.access == CLF_MERGED ? start : expected,
           sizeof start);
    for (size_t i = 0; i < COUNT(arrays); i++)
        end_twins(&arrays[i]);
}

static void ranks_merge_as_their_tiles_do(void **state) {
    uint64_t seed = 2;
    for (unsigned kind = 0; kind <= CLF_MERGE_CONSTANT; kind++)
        run_strips(&seed, (strip_work){.writing = 12,
                                       .access = CLF_MERGED,
                                       .merge = {(clf_merge_kind)kind, sizeof(uint32_t), 1}});
}

static void an_update_may_read_more_than_it_writes(void **state) {
    uint64_t seed = 3;
    for (size_t writing = 0; writing < WIDTH; writing += 13)
        run_strips(&seed, (strip_work){.writing = writing,
                                       .src_reach = (int)(writing % 3) - 1,
                                       .has_pivot = true,
                                       .access = CLF_SEEDED});
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_columns_that_steps_touch_move),
        cmocka_unit_test(ranks_merge_as_their_tiles_do),
        cmocka_unit_test(an_update_may_read_more_than_it_writes),
    };
    return run_on_ranks(tests, COUNT(tests), argc, argv);
}
