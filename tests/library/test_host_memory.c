/* Which host memory a device wraps, and which it is sent a copy of. The fault layer aborts if wraps
 * overlap. The first device passes for Intel's integrated graphics, and the second is a CPU. */
#include "layer/faults.h"
#include "overlaps.h"

#define GRAPHICS "0"
#define CPU "1"

#define SLICE_BYTES (SLICE_ITEMS * sizeof(int32_t))
#define SQUARE_BYTES (SQUARE_SIDE * SQUARE_SIDE * sizeof(float))

/* Sums of so many are express jobs, and of so many are not. */
#define FEW 16384
#define MANY (1 << 20)

/* This keeps each job under way while others are sent. */
#define SLOW_KERNELS "clEnqueueNDRangeKernel lasts=0.001"

/* Plain kernels are the quickest to build. */
static clf_fleet *open_device(const char *selector) {
    return open_strict_fleet(selector, "plain");
}

static void inputs_that_overlap_are_not_copied_for_a_cpu(void **state) {
    clf_fleet *fleet = open_device(CPU);
    for (size_t tiled = 0; tiled < 2; tiled++) {
        assert_int_equal(square_matrix(fleet, (overlap_plan){NUMPY_OFFSET, .tile = 64 * tiled}), 0);
        overlap_plan plan = {NUMPY_OFFSET, .tile = 1024 * tiled};
        for (size_t shift = 0; shift < 3000; shift = 1 + 2000 * shift) {
            assert_int_equal(subtract_slices(fleet, plan, shift, READS_SPLIT), 0);
            assert_int_equal(subtract_slices(fleet, plan, shift, READS_WHOLE), 0);
        }
    }
    clf_fleet_release(fleet);
}

static void an_input_that_cannot_share_a_wrap_is_copied(void **state) {
    for (int device = 0; device < 2; device++) {
        clf_fleet *fleet = open_device(device ? CPU : GRAPHICS);
        for (size_t tile = 0; tile <= 1024; tile += 1024) {
            overlap_plan plan = {.tile = tile};
            assert_int_equal(subtract_slices(fleet, plan, 16, MAY_STORE), 2 * SLICE_BYTES);
            assert_int_equal(subtract_slices(fleet, plan, 16, READS_CONSTANT), 2 * SLICE_BYTES);
        }
        clf_fleet_release(fleet);
    }
}

static void jobs_that_read_one_array_copy_none_of_it(void **state) {
    for (int device = 0; device < 2; device++) {
        clf_fleet *fleet = open_device(device ? CPU : GRAPHICS);
        faults_set(SLOW_KERNELS);
        assert_int_equal(sum_slices(&fleet, 1, (overlap_plan){0}, FEW, FEW), 0);
        assert_int_equal(sum_slices(&fleet, 1, (overlap_plan){0}, MANY, MANY), 0);
        faults_set("");
        clf_fleet_release(fleet);
    }
}

static void jobs_of_one_fleet_or_of_two_can_read_overlapping_slices(void **state) {
    for (int device = 0; device < 2; device++) {
        const char *selector = device ? CPU : GRAPHICS;
        clf_fleet *fleets[] = {open_device(selector), open_device(selector)};
        faults_set(SLOW_KERNELS);
        /* With the smaller grain, Intel's graphics can wrap some slices and not others. */
        for (unsigned count = 1; count <= 2; count++) {
            sum_slices(fleets, count, (overlap_plan){0}, FEW, 8);
            sum_slices(fleets, count, (overlap_plan){0}, MANY, MANY / 4);
        }
        faults_set("");
        clf_fleet_release(fleets[0]);
        clf_fleet_release(fleets[1]);
    }
}

static void what_intels_graphics_would_copy_is_staged_and_counted(void **state) {
    clf_fleet *fleet = open_device(GRAPHICS);
    for (size_t tiled = 0; tiled < 2; tiled++) {
        overlap_plan aligned = {.tile = 64 * tiled}, numpy = {NUMPY_OFFSET, .tile = 64 * tiled};
        assert_int_equal(square_matrix(fleet, aligned), 0);
        assert_int_equal(square_matrix(fleet, numpy), 2 * SQUARE_BYTES);
        aligned.tile = numpy.tile = 1024 * tiled;
        assert_int_equal(subtract_slices(fleet, aligned, 16, READS_SPLIT), 0);
        assert_int_equal(subtract_slices(fleet, aligned, 1, READS_SPLIT), 2 * SLICE_BYTES);
        assert_int_equal(subtract_slices(fleet, numpy, 16, READS_SPLIT), 4 * SLICE_BYTES);
    }
    clf_fleet_release(fleet);
}

static void a_wrap_that_is_refused_is_copied_with_no_failure(void **state) {
    clf_fleet *fleet = open_device(CPU);
    for (size_t tiled = 0; tiled < 2; tiled++) {
        overlap_plan rows = {.tile = 64 * tiled}, items = {.tile = 1024 * tiled};
        faults_set("clCreateBuffer wraps status=-37");
        assert_int_equal(square_matrix(fleet, rows), 2 * SQUARE_BYTES);
        assert_int_equal(subtract_slices(fleet, items, 1, READS_SPLIT), 4 * SLICE_BYTES);
        /* The second wrap is the output's. */
        faults_set("clCreateBuffer wraps at=2");
        assert_int_equal(subtract_slices(fleet, items, 1, READS_SPLIT), 0);
        assert_int_equal(faults_read().fired, 1);
    }
    faults_set("clCreateBuffer wraps status=-6");
    assert_true(sum_slices(&fleet, 1, (overlap_plan){0}, FEW, 8) > 0);
    faults_set("");
    clf_fleet_release(fleet);
}

static void pinned_arrays_share_one_queue(void **state) {
    clf_fleet *fleet = open_fleet(GRAPHICS, true, "");
    clf_array *arrays[200];
    long before = faults_read().alive;
    for (size_t i = 0; i < COUNT(arrays); i++)
        arrays[i] = clf_array_new(fleet, CLF_U8, 1, (size_t[]){100}, NULL);
    /* A buffer for each, a context and a queue. */
    assert_int_equal(faults_read().alive - before, COUNT(arrays) + 2);
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(fleet);
    assert_int_equal(faults_read().alive, before);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_that_overlap_are_not_copied_for_a_cpu),
        cmocka_unit_test(an_input_that_cannot_share_a_wrap_is_copied),
        cmocka_unit_test(jobs_that_read_one_array_copy_none_of_it),
        cmocka_unit_test(jobs_of_one_fleet_or_of_two_can_read_overlapping_slices),
        cmocka_unit_test(what_intels_graphics_would_copy_is_staged_and_counted),
        cmocka_unit_test(a_wrap_that_is_refused_is_copied_with_no_failure),
        cmocka_unit_test(pinned_arrays_share_one_queue),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
