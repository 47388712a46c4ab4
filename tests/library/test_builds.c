/* Which programs are built, and what a user's kernel asks of a driver. */
#include "spy.h"
#include "support.h"

#include <stdio.h>

#define ITEMS ((size_t)4096)
#define TABLE_BYTES ((size_t)600 << 10)

static const char source[] =
    "typedef int number;\n"
    "kernel void k(global const uchar *table, global number *sums) {\n"
    "    size_t i = get_global_id(0);\n"
    "    sums[i] += table[i * 97 * sums[i]] + get_global_size(0) * SCALE;\n"
    "}\n";

/* The drivers start first, and so keep the caches that they have. */
static int set_up(void **state) {
    clf_fleet_release(open_fleet("all", false, ""));
    use_fresh_cache();
    return 0;
}

static int tear_down(void **state) {
    remove_fresh_cache();
    return 0;
}

typedef struct {
    clf_job *job;
    int32_t sums[ITEMS];
} run;

/* Each sum starts as 1. The table is all 2. */
static void start(run *r, clf_fleet *fleet, const char *options, size_t items, size_t tile) {
    static uint8_t table[TABLE_BYTES];
    if (!*table)
        memset(table, 2, sizeof table);
    for (size_t i = 0; i < ITEMS; i++)
        r->sums[i] = 1;
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, "k", options, &error);
    clf_array *whole = clf_array_wrap(fleet, table, CLF_U8, 1, (size_t[]){sizeof table}, &error);
    clf_array *sums = clf_array_wrap(fleet, r->sums, CLF_I32, 1, &items, &error);
    clf_launch *launch = clf_launch_new(kernel, 1, &items, &error);
    clf_launch_in(launch, "table", whole);
    clf_launch_inout(launch, "sums", sums);
    clf_launch_tile(launch, tile);
    r->job = clf_submit(launch, &error);
    assert_no_error(error);
    clf_launch_release(launch);
    clf_array_release(sums);
    clf_array_release(whole);
    clf_kernel_release(kernel);
}

static spy_record run_alone(const char *devices, size_t scale, size_t items, size_t tile) {
    char options[32];
    snprintf(options, sizeof options, "-DSCALE=%zu", scale);
    spy_reset(false);
    clf_fleet *fleet = open_fleet(devices, false, "");
    run r;
    start(&r, fleet, options, items, tile);
    finish(fleet, r.job, CLF_USAGE_TILES);
    for (size_t i = 0; i < items; i++)
        assert_int_equal(r.sums[i], 3 + items * scale);
    clf_fleet_release(fleet);
    return spy_read();
}

static void with_a_warm_cache_nothing_is_compiled_even_for_another_size(void **state) {
    assert_true(run_alone("all", 1, 4093, 64).sources > 0);
    spy_record warm = run_alone("all", 1, 1009, 64);
    assert_int_equal(warm.sources, 0);
    assert_true(warm.builds > 0);
    assert_true(run_alone("all", 2, 4093, 64).sources > 0);
}

static void a_job_of_one_tile_is_built_for_one_device(void **state) {
    run_alone("all", 1, ITEMS, 64);
    assert_int_equal(run_alone("all", 1, ITEMS, ITEMS).builds, 1);
}

static void jobs_whose_whole_arguments_do_not_fit_together_all_end(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_fleet_device_memory(fleet, 1 << 20);
    spy_reset(false);
    static run runs[6];
    for (size_t i = 0; i < COUNT(runs); i++)
        start(&runs[i], fleet, "-DSCALE=1", ITEMS, 64);
    for (size_t i = 0; i < COUNT(runs); i++) {
        finish(fleet, runs[i].job, CLF_USAGE_TILES);
        assert_int_equal(runs[i].sums[ITEMS - 1], 3 + ITEMS);
    }
    assert_in_range(spy_read().peak_bytes, TABLE_BYTES, 1 << 20);
    clf_fleet_release(fleet);
    assert_int_equal(spy_read().buffers_alive, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_a_warm_cache_nothing_is_compiled_even_for_another_size),
        cmocka_unit_test(a_job_of_one_tile_is_built_for_one_device),
        cmocka_unit_test(jobs_whose_whole_arguments_do_not_fit_together_all_end),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
