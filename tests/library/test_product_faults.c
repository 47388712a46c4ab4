/* Products on two devices, of which one fails. */
#include "layer/faults.h"
#include "products.h"

#include <stdio.h>

#define EITHER_DEVICE 2

static char *run_with(const char *rules, const product *call, size_t limit, manner how) {
    faults_set(rules);
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_device_memory(fleet, limit);
    char *result = run_product(fleet, call, how);
    clf_fleet_release(fleet);
    assert_int_equal(faults_read().alive, 0);
    return result;
}

/* Devices race for tiles, so one may never make its `at`th call. So that the fault is sure to be
 * met, it either strikes whichever device makes that call, or the other device starts only after
 * it. */
static void write_rules(char *rules, size_t room, const char *call, unsigned at, unsigned victim) {
    if (victim == EITHER_DEVICE)
        snprintf(rules, room, "%s at=%u", call, at);
    else
        snprintf(rules, room, "%s device=%u at=%u; clCreateContext device=%u after=1", call, victim,
                 at, 1 - victim);
}

/* A device that works alone takes all tiles but one, which is kept for the other. In those it must
 * make each of the calls `last` times. */
static void sweep(product call, size_t limit, manner how, unsigned last) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel", "clEnqueueNDRangeKernel late",
                                        "clEnqueueReadBuffer late", "clEnqueueWriteBuffer late",
                                        "clEnqueueWriteBuffer status=-4"};
    uint64_t seed = 1;
    fill_product(&call, &seed);
    char *expected = run_with("", &call, 0, (manner){0});
    assert_product(&call, expected);
    for (unsigned i = 0; i < COUNT(calls); i++) {
        for (unsigned at = 1, turn = i; at <= last; at += 1 + at / 2, turn++) {
            char rules[120];
            write_rules(rules, sizeof rules, calls[i], at, turn % (EITHER_DEVICE + 1));
            size_t failed = faults_read().failed;
            assert_same_product(&call, run_with(rules, &call, limit, how), expected);
            assert_int_equal(faults_read().failed, failed + 1);
        }
    }
    free(expected);
    clear_product(&call);
}

static void an_update_that_fails_between_panels_is_made_once(void **state) {
    product call = {CLF_F32, .m = 90, .n = 100, .k = 70, .alpha = 2, .beta = 1, .gaps = {1, 2, 3}};
    sweep(call, 20000, (manner){.tile = 15}, 40);
}

/* A want of memory leaves the device in the job, with a B that it has only a part of. */
static void a_shared_matrix_that_fails_on_its_way_is_sent_again(void **state) {
    product call = {CLF_F32, .m = 20, .n = 40, .k = 60000, .alpha = 1, .gaps = {0, 3, 0}};
    sweep(call, 0, (manner){.keepings = {STREAMED}, .tile = 2}, 7);
}

static void a_run_whose_tile_fails_is_added_once(void **state) {
    product call = {CLF_F32,    .m = 20,   .n = 40,          .k = 20000,
                    .alpha = 2, .beta = 1, .gaps = {1, 2, 3}};
    sweep(call, 0, (manner){.tile = 2}, 7);
}

static void a_packed_matrix_counts_only_once_its_tile_has_run(void **state) {
    product call = {CLF_F32, .m = 400, .n = 70, .k = 60, .alpha = 1};
    sweep(call, 0, (manner){.keepings = {STREAMED, WRAPPED, STREAMED}, .tile = 40}, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_that_fails_between_panels_is_made_once),
        cmocka_unit_test(a_shared_matrix_that_fails_on_its_way_is_sent_again),
        cmocka_unit_test(a_run_whose_tile_fails_is_added_once),
        cmocka_unit_test(a_packed_matrix_counts_only_once_its_tile_has_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
