/* What many jobs, and more resident data than fits, do to memory. */
#include "spy.h"
#include "support.h"

#include <malloc.h>
#include <semaphore.h>

#define ITEMS ((size_t)1 << 14)
#define BYTES (4 * ITEMS)

typedef struct {
    size_t in, out;
} traffic;

static traffic increment(clf_fleet *fleet, clf_array *array) {
    clf_launch *launch = launch_increment(fleet, array, ITEMS);
    clf_job *job = clf_submit(launch, NULL);
    assert_true(clf_job_wait(job, NULL));
    size_t in = (size_t)clf_job_usage(job, 0, CLF_USAGE_BYTES_IN);
    clf_launch_release(launch);
    return (traffic){in, finish(fleet, job, CLF_USAGE_BYTES_OUT)};
}

static void release_if_all(clf_array *array, size_t items, int32_t value) {
    const int32_t *values = clf_array_read(array, NULL);
    for (size_t i = 0; i < items; i++)
        assert_int_equal(values[i], value);
    clf_array_release(array);
}

/* Slabs get half the limit, which here is room for three. */
static void arrays_that_are_not_in_use_make_way(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_fleet_device_memory(fleet, 6 * BYTES);
    spy_reset(false);
    clf_array *arrays[6];
    for (size_t i = 0; i < COUNT(arrays); i++) {
        arrays[i] = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
        traffic first = increment(fleet, arrays[i]), second = increment(fleet, arrays[i]);
        assert_true(first.in == BYTES && first.out == (i < 3 ? 0 : BYTES));
        assert_true(second.in == 0 && second.out == 0);
    }
    assert_int_equal(increment(fleet, arrays[0]).in, BYTES);
    assert_in_range(spy_read().peak_bytes, 3 * BYTES, 6 * BYTES);
    for (size_t i = 0; i < COUNT(arrays); i++)
        release_if_all(arrays[i], ITEMS, i ? 2 : 3);
    clf_fleet_release(fleet);
}

static void slabs_make_way_for_a_whole_argument(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_fleet_device_memory(fleet, 6 * BYTES);
    clf_array *arrays[3];
    for (size_t i = 0; i < COUNT(arrays); i++)
        increment(fleet,
                  arrays[i] = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL));
    clf_array *whole = clf_array_new(fleet, CLF_I32, 1, (size_t[]){5 * ITEMS}, NULL);
    clf_launch *launch =
        launch_source(fleet, "kernel void k(global int *a) { a[get_global_id(0)]++; }", 5 * ITEMS);
    clf_launch_inout(launch, "a", whole);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    release_if_all(whole, 5 * ITEMS, 1);
    for (size_t i = 0; i < COUNT(arrays); i++)
        release_if_all(arrays[i], ITEMS, 1);
    clf_fleet_release(fleet);
}

/* What lies between the two filters is in a buffer of the pool. */
static size_t bytes_kept_after_opening(clf_fleet *fleet, size_t width) {
    const size_t shape[] = {16, width}, size[] = {3, 3};
    clf_array *src = clf_array_new(fleet, CLF_U8, 2, shape, NULL);
    clf_array *dst = clf_array_new(fleet, CLF_U8, 2, shape, NULL);
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_REFLECT, NULL);
    clf_chain_erode(chain, size);
    clf_chain_dilate(chain, size);
    clf_launch *launch = clf_chain_launch(chain, src, dst, NULL);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    clf_chain_release(chain);
    clf_array_release(dst);
    clf_array_release(src);
    return spy_read().bytes;
}

static void jobs_that_grow_leave_no_trail_of_spare_buffers(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    spy_reset(false);
    size_t first = bytes_kept_after_opening(fleet, ITEMS);
    for (size_t width = ITEMS; width <= 2 * ITEMS; width += ITEMS / 16)
        assert_in_range(bytes_kept_after_opening(fleet, width), ITEMS, 2 * first);
    clf_fleet_release(fleet);
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

#define BATCH 5000

typedef struct {
    size_t calls, failures;
    sem_t batch_ended;
} call_counts;

static void count_call(void *user, const clf_error *error) {
    call_counts *counts = user;
    counts->failures += error != NULL;
    if (++counts->calls % BATCH == 0)
        sem_post(&counts->batch_ended);
}

/* The heap is measured between batches, when no callback is due. The margin is a byte for each job,
 * and covers malloc's caches. A sanitizer has a heap of its own, and holds on to what is freed. */
static void a_million_jobs_that_nobody_waits_for_leave_memory_flat(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    if (!heap_bytes()) {
        clf_fleet_release(fleet);
        skip();
    }
    clf_array *arrays[4];
    clf_launch *launches[4];
    for (size_t i = 0; i < 4; i++) {
        arrays[i] = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){64}, NULL);
        launches[i] = launch_increment(fleet, arrays[i], 64);
    }
    call_counts counts = {0};
    assert_false(sem_init(&counts.batch_ended, 0, 0));
    size_t early = 0, late = 0;
    for (size_t i = 1; i <= 1000000; i++) {
        clf_job *job = clf_submit(launches[i % 4], NULL);
        clf_job_on_end(job, count_call, &counts, NULL);
        clf_job_release(job);
        if (i % BATCH)
            continue;
        sem_wait(&counts.batch_ended);
        size_t bytes = heap_bytes(), *peak = i < 100000 ? &early : &late;
        *peak = bytes > *peak ? bytes : *peak;
    }

    assert_in_range(late, 1, early + 1000000);
    for (size_t i = 0; i < 4; i++) {
        clf_launch_release(launches[i]);
        release_if_all(arrays[i], 64, 250000);
    }
    clf_fleet_release(fleet);
    assert_true(counts.calls == 1000000 && !counts.failures);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_that_are_not_in_use_make_way),
        cmocka_unit_test(slabs_make_way_for_a_whole_argument),
        cmocka_unit_test(jobs_that_grow_leave_no_trail_of_spare_buffers),
        cmocka_unit_test(a_million_jobs_that_nobody_waits_for_leave_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
