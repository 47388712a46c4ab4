/* Products on two devices, of which one fails. */
#include "layer/faults.h"
#include "products.h"

#include <stdio.h>

static char *run_with(const char *rules, const product *call, size_t limit, manner how) {
    faults_set(rules);
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_device_memory(fleet, limit);
    char *result = run_product(fleet, call, how);
    clf_fleet_release(fleet);
    assert_int_equal(faults_read().alive, 0);
    return result;
}

static void sweep(product call, size_t limit, manner how, unsigned last) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel", "clEnqueueNDRangeKernel late",
                                        "clEnqueueReadBuffer late", "clEnqueueWriteBuffer late",
                                        "clEnqueueWriteBuffer status=-4"};
    uint64_t seed = 1;
    fill_product(&call, &seed);
    char *expected = run_with("", &call, 0, (manner){0});
    assert_product(&call, expected);
    size_t fired = 0;
    for (size_t i = 0; i < COUNT(calls); i++) {
        for (unsigned at = 1; at <= last; at += 1 + at / 2) {
            char rules[80];
            snprintf(rules, sizeof rules, "%s device=%u at=%u", calls[i], at % 3 == 1, at);
            assert_same_product(&call, run_with(rules, &call, limit, how), expected);
            fired += faults_read().fired;
        }
    }
    assert_true(fired >= 2 * COUNT(calls));
    free(expected);
    clear_product(&call);
}

static void an_update_that_fails_between_panels_is_made_once(void **state) {
    product call = {CLF_F32, .m = 90, .n = 100, .k = 70, .alpha = 2, .beta = 1, .gaps = {1, 2, 3}};
    sweep(call, 20000, (manner){.tile = 15}, 60);
}

/* A want of memory leaves the device in the job, with a B that it has only a part of. */
static void a_shared_matrix_that_fails_on_its_way_is_sent_again(void **state) {
    product call = {CLF_F32, .m = 12, .n = 40, .k = 60000, .alpha = 1, .gaps = {0, 3, 0}};
    sweep(call, 0, (manner){.tile = 2}, 8);
}

static void a_packed_matrix_counts_only_once_its_tile_has_run(void **state) {
    product call = {CLF_F32, .m = 400, .n = 50, .k = 60, .alpha = 1};
    sweep(call, 0, (manner){.keepings = {STREAMED, WRAPPED, STREAMED}, .tile = 40}, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_that_fails_between_panels_is_made_once),
        cmocka_unit_test(a_shared_matrix_that_fails_on_its_way_is_sent_again),
        cmocka_unit_test(a_packed_matrix_counts_only_once_its_tile_has_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
