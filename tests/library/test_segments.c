/* Labels, distances, watersheds and tables on devices that fail, and their wrong requests. Python's
 * tests compare their values with SciPy's. */
#include "layer/faults.h"
#include "support.h"

#include <stdio.h>

#define HEIGHT ((size_t)90)
#define WIDTH ((size_t)131)
#define ELEMENTS (HEIGHT * WIDTH)

static const size_t shape[] = {HEIGHT, WIDTH};

typedef struct {
    uint64_t count;
    int32_t labels[ELEMENTS], flooded[ELEMENTS];
    float distances[ELEMENTS];
    double means[ELEMENTS];
    uint8_t filled[ELEMENTS];
} results;

static uint8_t mask[ELEMENTS];

static int set_up(void **state) {
    uint64_t seed = 1;
    float *values = random_floats(&seed, ELEMENTS);
    for (size_t i = 0; i < ELEMENTS; i++)
        mask[i] = values[i] < 0.55F;
    free(values);
    return 0;
}

static int tear_down(void **state) {
    return faults_read().alive != 0;
}

static clf_job *run(clf_launch *launch) {
    clf_error *error = NULL;
    clf_job *job = clf_submit(launch, &error);
    clf_job_wait(job, &error);
    assert_no_error(error);
    clf_launch_release(launch);
    return job;
}

static void take(clf_array *array, void *to, size_t bytes) {
    memcpy(to, clf_array_read(array, NULL), bytes);
    clf_array_release(array);
}

static size_t read_means(clf_job *job, double *means) {
    clf_table *table = clf_job_table(job, NULL);
    clf_job_release(job);
    size_t rows = clf_table_rows(table);
    assert_true(clf_table_column(table, CLF_OBJECT_MEAN, 0, 0, rows, means, NULL));
    clf_table_release(table);
    return rows;
}

/* The mask is a stream, or else resident. */
static results *segment(const char *rules, size_t cap, bool is_streamed) {
    faults_set(rules);
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_device_memory(fleet, cap);
    clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    results *found = calloc(1, sizeof *found);
    tape source = {.data = (char *)mask, .row_bytes = WIDTH};
    clf_array *src =
        is_streamed ? clf_array_from_reader(fleet, read_tape, &source, 1, CLF_U8, 2, shape, NULL)
                    : clf_array_resident(fleet, CLF_U8, 2, shape, NULL);
    if (!is_streamed)
        memcpy(clf_array_write(src, NULL), mask, sizeof mask);
    clf_array *count = clf_array_wrap(fleet, &found->count, CLF_U64, 1, (size_t[]){1}, NULL);
    clf_array *filled = clf_array_wrap(fleet, found->filled, CLF_U8, 2, shape, NULL);
    clf_array *labels = clf_array_wrap(fleet, found->labels, CLF_I32, 2, shape, NULL);
    clf_array *distances = clf_array_wrap(fleet, found->distances, CLF_F32, 2, shape, NULL);
    clf_array *flooded = clf_array_wrap(fleet, found->flooded, CLF_I32, 2, shape, NULL);
    clf_job_release(run(clf_fill_holes(src, filled, 2, NULL, 255, NULL)));
    clf_job_release(run(clf_label(src, labels, 2, NULL, count, NULL)));
    clf_job_release(run(clf_distance(src, distances, NULL, 2, NULL, NULL)));
    clf_job_release(run(clf_watershed(distances, labels, NULL, NULL, flooded, 2, 1, NULL)));
    clf_job *job = run(clf_measure_objects(flooded, distances, CLF_OBJECT_MEAN, NULL));
    assert_int_equal(read_means(job, found->means), found->count);
    clf_array *arrays[] = {src, count, filled, labels, distances, flooded};
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(fleet);
    return found;
}

static void a_device_that_is_lost_in_any_round_changes_nothing(void **state) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel then_dead",
                                        "clEnqueueReadBuffer late", "clEnqueueWriteBuffer"};
    results *expected = segment("", 0, false);
    assert_in_range(expected->count, 100, ELEMENTS / 4);
    size_t fired = 0;
    for (size_t i = 0; i < COUNT(calls); i++) {
        for (unsigned at = 1; at < 400; at += 1 + at / 2) {
            char rules[80];
            snprintf(rules, sizeof rules, "%s device=0 at=%u", calls[i], at);
            results *found = segment(rules, 96 << 10, at % 2);
            assert_memory_equal(found, expected, sizeof *found);
            fired += faults_read().fired > 0;
            free(found);
        }
    }
    assert_true(fired >= COUNT(calls));
    free(expected);
}

/* Two volumes. Under VOLUME_CAP no device can hold one of their planes. */
static const size_t volumes[] = {2, 5, 27, 43};
#define VOLUME_ELEMENTS ((size_t)2 * 5 * 27 * 43)
#define VOLUME_CAP ((size_t)20 << 10)

static clf_array *stream_of(clf_fleet *fleet, tape *own, bool writes, clf_type type) {
    return writes ? clf_array_to_writer(fleet, write_tape, own, 1, type, 4, volumes, NULL)
                  : clf_array_from_reader(fleet, read_tape, own, 1, type, 4, volumes, NULL);
}

/* Every array is a stream. The markers' ids are their places, so that no mix-up can hide. */
static results *segment_volumes(const char *rules, size_t cap) {
    faults_set(rules);
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_device_memory(fleet, cap);
    clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    results *found = calloc(1, sizeof *found);
    for (size_t i = 0; i < VOLUME_ELEMENTS; i++) {
        found->filled[i] = i % 701 != 0;
        found->labels[i] = i % 997 ? 0 : (int32_t)i;
    }
    const size_t width = volumes[3];
    tape tapes[] = {{(char *)found->filled, .row_bytes = width},
                    {(char *)found->distances, .row_bytes = 4 * width},
                    {(char *)found->distances, .row_bytes = 4 * width},
                    {(char *)found->labels, .row_bytes = 4 * width},
                    {(char *)found->flooded, .row_bytes = 4 * width}};
    clf_array *arrays[] = {
        stream_of(fleet, &tapes[0], false, CLF_U8), stream_of(fleet, &tapes[1], true, CLF_F32),
        stream_of(fleet, &tapes[2], false, CLF_F32), stream_of(fleet, &tapes[3], false, CLF_I32),
        stream_of(fleet, &tapes[4], true, CLF_I32)};
    clf_job_release(run(clf_distance(arrays[0], arrays[1], NULL, 3, NULL, NULL)));
    clf_job_release(run(clf_watershed(arrays[2], arrays[3], NULL, NULL, arrays[4], 3, 2, NULL)));
    for (size_t i = 0; i < COUNT(arrays); i++) {
        /* A stream jumps only to start again. */
        assert_int_equal(tapes[i].rows_moved, (tapes[i].jumps + 1) * VOLUME_ELEMENTS / width);
        clf_array_release(arrays[i]);
    }
    clf_fleet_release(fleet);
    return found;
}

static void streams_whose_planes_do_not_fit_lose_nothing_with_a_device(void **state) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel then_dead",
                                        "clEnqueueReadBuffer late"};
    results *expected = segment_volumes("", 0);
    for (size_t i = 0; i < VOLUME_ELEMENTS; i++)
        assert_true(expected->flooded[i] && (expected->distances[i] > 0) == expected->filled[i]);
    for (size_t i = 0; i < COUNT(calls); i++) {
        for (unsigned at = 1; at < 400; at *= 3) {
            char rules[80];
            snprintf(rules, sizeof rules, "%s device=0 at=%u", calls[i], at);
            results *found = segment_volumes(rules, VOLUME_CAP);
            assert_memory_equal(found, expected, sizeof *found);
            assert_true(faults_read().fired > 0);
            free(found);
        }
    }
    free(expected);
}

static void resident_labels_stay_for_the_next_job_and_a_table_outlives_its_fleet(void **state) {
    results *expected = segment("", 0, false);
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *src = clf_array_wrap(fleet, mask, CLF_U8, 2, shape, NULL);
    clf_array *distances = clf_array_resident(fleet, CLF_F32, 2, shape, NULL);
    clf_array *labels = clf_array_resident(fleet, CLF_I32, 2, shape, NULL);
    clf_job_release(run(clf_label(src, labels, 2, NULL, NULL, NULL)));
    clf_job_release(run(clf_distance(src, distances, NULL, 2, NULL, NULL)));
    clf_job *job = run(clf_measure_objects(labels, distances, CLF_OBJECT_MEAN, NULL));
    assert_int_equal(clf_job_usage(job, 0, CLF_USAGE_BYTES_IN), 0);
    clf_table *table = clf_job_table(job, NULL);
    clf_job_release(job);
    results *found = calloc(1, sizeof *found);
    take(labels, found->labels, sizeof found->labels);
    take(distances, found->distances, sizeof found->distances);
    clf_array_release(src);
    clf_fleet_release(fleet);
    assert_memory_equal(found->labels, expected->labels, sizeof found->labels);
    assert_memory_equal(found->distances, expected->distances, sizeof found->distances);

    clf_error *error = NULL;
    int32_t last;
    size_t rows = clf_table_rows(table);
    assert_true(clf_table_column(table, CLF_OBJECT_LABEL, 0, rows - 1, 1, &last, NULL));
    assert_int_equal(last, expected->count);
    assert_false(clf_table_column(table, CLF_OBJECT_LABEL, 0, rows, 1, &last, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "so not axis 0 of 1 rows");
    assert_false(clf_table_column(table, CLF_OBJECT_MIN, 0, 0, 1, &last, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not one property that was measured");
    clf_table_release(table);
    free(found);
    free(expected);
}

static void wrong_requests_are_refused(void **state) {
    faults_set("");
    clf_error *error = NULL;
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_array *bytes = clf_array_new(fleet, CLF_U8, 2, shape, NULL);
    clf_array *ints = clf_array_new(fleet, CLF_I32, 2, shape, NULL);
    clf_array *row = clf_array_new(fleet, CLF_I32, 1, shape, NULL);
    assert_null(clf_label(bytes, ints, 3, NULL, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`axes` must be from 1 to 2, not 3");
    assert_null(clf_label(bytes, row, 2, NULL, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`src` and `dst` differ in shape");
    assert_null(clf_label(bytes, ints, 2, NULL, row, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`count` must be one u64");
    assert_null(clf_label(ints, ints, 2, NULL, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "overlap");
    assert_null(clf_propagate(bytes, NULL, ints, 2, NULL, false, 1, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be of u8 or i8");
    assert_null(clf_distance(bytes, NULL, NULL, 2, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "both NULL");
    assert_null(clf_distance(bytes, ints, NULL, 2, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be of f32 or f64");
    assert_null(clf_distance(bytes, NULL, ints, 2, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`indices` must be 2 times");
    assert_null(clf_watershed(bytes, bytes, NULL, NULL, ints, 2, 1, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "integers of one type");
    assert_null(clf_measure_objects(ints, NULL, CLF_OBJECT_SUM, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "need an image");
    assert_null(clf_measure_objects(ints, bytes, 1U << 20, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not properties: 0x100000");
    clf_job *job = run(clf_label(bytes, ints, 2, NULL, NULL, NULL));
    assert_null(clf_job_table(job, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "clf_measure_objects");
    clf_job_release(job);
    clf_array_release(row);
    clf_array_release(ints);
    clf_array_release(bytes);
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_is_lost_in_any_round_changes_nothing),
        cmocka_unit_test(streams_whose_planes_do_not_fit_lose_nothing_with_a_device),
        cmocka_unit_test(resident_labels_stay_for_the_next_job_and_a_table_outlives_its_fleet),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
