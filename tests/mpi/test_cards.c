/* On four ranks of a machine that has two cards and a CPU. */
#include "twins.h"

#include <sched.h>

/* A bit for each device that the rank has, of which the CPU is the last. */
static void assert_devices(clf_mpi *opened, const unsigned *expected) {
    const clf_fleet *fleet = clf_mpi_fleet(opened);
    unsigned found = 0;
    assert_int_equal(clf_fleet_device_count(fleet), 3);
    for (unsigned i = 0; i < 3; i++)
        found |= (unsigned)clf_device_selected(clf_fleet_device(fleet, i)) << i;
    assert_int_equal(found, expected[rank]);
}

static void each_card_goes_to_one_rank_and_each_has_some_cores(void **state) {
    assert_devices(part, (unsigned[]){5, 6, 4, 4});
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    assert_in_range(clf_device_compute_units(clf_fleet_device(clf_mpi_fleet(part), 2)), 1,
                    (CPU_COUNT(&cores) + 3) / 4);
}

/* Equal shares would mean that nothing was timed. */
static void unlike_ranks_are_timed_and_like_ones_stay_equal(void **state) {
    unsigned long rows[4], own = clf_mpi_rows(part, 100000).count;
    MPI_Allgather(&own, 1, MPI_UNSIGNED_LONG, rows, 1, MPI_UNSIGNED_LONG, clf_mpi_comm(part));
    assert_int_equal(rows[0] + rows[1] + rows[2] + rows[3], 100000);
    assert_in_range(rows[1], rows[0] - 1, rows[0] + 1);
    assert_in_range(rows[3], rows[2] - 1, rows[2] + 1);
    assert_true(rows[0] != rows[3] || rows[1] != rows[2]);
}

static void each_part_gets_a_card_before_any_gets_two(void **state) {
    clf_mpi *half = clf_mpi_open_by_sizes(clf_mpi_comm(part), (int[]){3, 1}, 2, "gpu", NULL);
    assert_devices(half, (unsigned[]){1, 1, 2, 2});
    clf_mpi_release(half);
}

static void ranks_that_share_a_card_get_fewer_rows(void **state) {
    clf_mpi *half = clf_mpi_open_by_sizes(clf_mpi_comm(part), (int[]){3, 1}, 2,
                                          rank == 3 ? "cpu" : "gpu", NULL);
    assert_devices(half, (unsigned[]){1, 2, 1, 4});
    assert_int_equal(clf_mpi_rows(half, 400).count, ((size_t[]){100, 200, 100, 400})[rank]);
    clf_mpi_release(half);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_card_goes_to_one_rank_and_each_has_some_cores),
        cmocka_unit_test(unlike_ranks_are_timed_and_like_ones_stay_equal),
        cmocka_unit_test(each_part_gets_a_card_before_any_gets_two),
        cmocka_unit_test(ranks_that_share_a_card_get_fewer_rows),
    };
    return run_on_ranks(tests, COUNT(tests), argc, argv);
}
