/* What the library asks of a driver. */
#include "layer/faults.h"
#include "spy.h"
#include "support.h"

#define MIB ((size_t)1 << 20)

/* 5 MiB. */
static const size_t shape[] = {1280, 1024};
static const size_t count = (size_t)1280 * 1024;

static float *input, *expected;

/* Blurs `input` on device 0, and compares the result with `expected` if there is one. */
static bool blur(clf_fleet *fleet, bool resident, size_t tile, clf_error **error) {
    float *output = allocate(count * sizeof *output);
    clf_array *src = clf_array_wrap(fleet, input, CLF_F32, 2, shape, NULL);
    clf_array *dst = resident ? clf_array_resident(fleet, CLF_F32, 2, shape, NULL)
                              : clf_array_wrap(fleet, output, CLF_F32, 2, shape, NULL);
    clf_job *job = submit_blur(src, dst, 4, CLF_BORDER_WRAP, tile);
    const float *result = clf_array_read(dst, error);
    if (result && expected)
        assert_memory_equal(result, expected, count * sizeof *result);
    else if (result)
        expected = memcpy(allocate(count * sizeof *result), result, count * sizeof *result);
    clf_job_release(job);
    clf_array_release(src);
    clf_array_release(dst);
    free(output);
    return result != NULL;
}

static int set_up(void **state) {
    input = random_floats(&(uint64_t){31}, count);
    clf_fleet *fleet = open_fleet("0", false, "");
    bool ok = blur(fleet, false, SIZE_MAX, NULL);
    clf_fleet_release(fleet);
    return !ok;
}

static int tear_down(void **state) {
    free(input);
    free(expected);
    return 0;
}

static void data_larger_than_the_cap_streams_within_it(void **state) {
    for (int variant = 0; variant < 4; variant++) {
        clf_fleet *fleet = open_fleet("0", true, variant / 2 ? "plain" : "");
        clf_fleet_device_memory(fleet, MIB);
        spy_reset(false);
        assert_true(blur(fleet, variant % 2, 0, NULL));
        assert_in_range(spy_read().peak_bytes, 1, MIB);
        clf_fleet_release(fleet);
    }
}

static void a_cap_below_a_row_and_its_halo_is_kept_by_blocks(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_fleet_device_memory(fleet, MIB / 8);
    spy_reset(false);
    assert_true(blur(fleet, false, 0, NULL));
    assert_in_range(spy_read().peak_bytes, 1, MIB / 8);
    clf_fleet_release(fleet);
}

static void a_cap_below_one_tile_is_an_error_that_gives_the_need(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_fleet_device_memory(fleet, 4096);
    clf_error *error = NULL;
    assert_false(blur(fleet, false, 0, &error));
    /* The smallest block is one window of 33 x 33 floats. */
    assert_error(&error, CLF_ERROR_MEMORY, "4356 of them for `src`");
    clf_fleet_release(fleet);
}

static void buffers_are_reused_from_tile_to_tile(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    spy_reset(false);
    assert_true(blur(fleet, false, 2, NULL));
    /* 640 tiles, and at most 12 lanes with 5 buffers each. */
    assert_in_range(spy_read().buffers_made, 1, 60);
    clf_fleet_release(fleet);
}

#define ITEMS ((size_t)1 << 14)

static void increment_and_release(clf_fleet *fleet, clf_array *array, int32_t result) {
    clf_launch *launch = launch_increment(fleet, array, ITEMS);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    assert_int_equal(((const int32_t *)clf_array_read(array, NULL))[ITEMS - 1], result);
    clf_array_release(array);
}

/* Each job has arrays and a launch of its own, as a server's would. The device's speed is steady
 * too: a job that is expected to be slow is cut into tiles, for which the pools grow once more. */
static void steady_state_allocates_no_device_or_pinned_memory(void **state) {
    static int32_t block[ITEMS];
    const size_t items = ITEMS;
    use_fresh_cache();
    faults_stop_clock();
    faults_set("clEnqueueNDRangeKernel takes=1e-8 each");
    clf_fleet *fleet = open_fleet("0", true, "");
    for (int i = 0; i < 210; i++) {
        if (i == 10)
            spy_reset(false);
        increment_and_release(fleet, clf_array_resident(fleet, CLF_I32, 1, &items, NULL), 1);
        increment_and_release(fleet, clf_array_wrap(fleet, block, CLF_I32, 1, &items, NULL), i + 1);
    }
    faults_set("");
    faults_restart_clock();
    assert_int_equal(spy_read().allocations, 0);
    clf_fleet_release(fleet);
    remove_fresh_cache();
}

static void a_build_error_carries_its_device_and_log(void **state) {
    /* A cached program would need no compiler. */
    hide_cache();
    clf_fleet *fleet = open_fleet("0", false, "");
    spy_reset(true);
    clf_error *error = NULL;
    assert_false(blur(fleet, false, 0, &error));
    assert_int_equal(clf_error_device(error), 0);
    assert_contains(clf_error_log(error), "filter.cl");
    assert_error(&error, CLF_ERROR_BUILD, "could not build");
    restore_cache();
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_larger_than_the_cap_streams_within_it),
        cmocka_unit_test(a_cap_below_a_row_and_its_halo_is_kept_by_blocks),
        cmocka_unit_test(a_cap_below_one_tile_is_an_error_that_gives_the_need),
        cmocka_unit_test(buffers_are_reused_from_tile_to_tile),
        cmocka_unit_test(steady_state_allocates_no_device_or_pinned_memory),
        cmocka_unit_test(a_build_error_carries_its_device_and_log),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
