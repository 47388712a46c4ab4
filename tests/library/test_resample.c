/* Resampling of streams and in parts, on devices that fail, and its wrong requests. Python's tests
 * compare its values with SciPy's. */
#include "layer/faults.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

#define HEIGHT ((size_t)190)
#define WIDTH ((size_t)231)
#define ELEMENTS (HEIGHT * WIDTH)

static const size_t shape[] = {HEIGHT, WIDTH};
static float *image;

static const clf_resampling turning = {.order = 3,
                                       .prefilters = true,
                                       .border = CLF_BORDER_WRAP,
                                       .matrix = (const double[]){0.8, 0.6, -0.6, 0.8},
                                       .offset = (const double[]){-40.5, 70}};

static int set_up(void **state) {
    image = random_floats(&(uint64_t){1}, ELEMENTS);
    return 0;
}

static int tear_down(void **state) {
    free(image);
    return faults_read().alive != 0;
}

static clf_array *wrap(clf_fleet *fleet, float *data, const size_t *lengths) {
    return clf_array_wrap(fleet, data, CLF_F32, 2, lengths, NULL);
}

/* It releases the arrays. */
static void run(const clf_resampling *how, clf_array *src, clf_array *dst) {
    clf_error *error = NULL;
    clf_launch *launch = clf_resample(how, src, dst, &error);
    clf_job *job = clf_submit(launch, &error);
    clf_job_wait(job, &error);
    assert_no_error(error);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
}

static clf_fleet *open_capped(size_t cap) {
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_device_memory(fleet, cap);
    clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    return fleet;
}

static float *turned(const char *rules, size_t cap) {
    faults_set(rules);
    clf_fleet *fleet = open_capped(cap);
    float *made = calloc(ELEMENTS, sizeof *made);
    run(&turning, wrap(fleet, image, shape), wrap(fleet, made, shape));
    clf_fleet_release(fleet);
    return made;
}

static void a_device_that_is_lost_changes_nothing(void **state) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel then_dead",
                                        "clEnqueueReadBuffer late", "clEnqueueWriteBuffer"};
    float *expected = turned("", 0);
    for (size_t i = 0; i < COUNT(calls); i++) {
        char rules[80];
        snprintf(rules, sizeof rules, "%s device=0 at=2", calls[i]);
        float *found = turned(rules, 2 << 20);
        assert_true(faults_read().fired > 0);
        assert_memory_equal(found, expected, ELEMENTS * sizeof *found);
        free(found);
    }
    faults_set("");
    free(expected);
}

static void a_part_needs_only_what_it_is_said_to(void **state) {
    const size_t start[] = {20, 10}, lengths[] = {8, 30};
    size_t from[2], counts[2];
    clf_resampling how = turning;
    how.shape = shape;
    how.dst_start = start;
    assert_true(clf_resampling_needs(&how, 2, 2, lengths, from, counts, NULL));
    assert_true(from[0] + counts[0] > HEIGHT && counts[0] * counts[1] < ELEMENTS / 3);
    float *part = calloc(counts[0] * counts[1], sizeof *part), made[8][30];
    for (size_t y = 0; y < counts[0]; y++)
        for (size_t x = 0; x < counts[1]; x++)
            part[y * counts[1] + x] = image[(from[0] + y) % HEIGHT * WIDTH + (from[1] + x) % WIDTH];
    how.src_start = from;
    clf_fleet *fleet = open_capped(0);
    run(&how, wrap(fleet, part, counts), wrap(fleet, made[0], lengths));
    float *whole = turned("", 0);
    for (size_t y = 0; y < lengths[0]; y++)
        assert_memory_equal(made[y], whole + (start[0] + y) * WIDTH + start[1], sizeof made[y]);

    counts[0]--;
    clf_array *src = wrap(fleet, part, counts), *dst = wrap(fleet, made[0], lengths);
    clf_error *error = NULL;
    assert_null(clf_resample(&how, src, dst, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "along axis 0, `src` lacks");
    clf_array_release(src);
    clf_array_release(dst);
    clf_fleet_release(fleet);
    free(whole);
    free(part);
}

static bool read_in_order(void *user, size_t first, size_t count, void *rows) {
    size_t *next = user;
    memcpy(rows, image + first * WIDTH, count * WIDTH * sizeof *image);
    return (*next += count) == first + count;
}

static void a_stream_is_read_in_order_even_where_rows_are_stepped_over(void **state) {
    static const size_t lengths[] = {HEIGHT / 10, WIDTH};
    const clf_resampling shrinking = {.matrix = (const double[]){10, 0, 0, 1},
                                      .offset = (const double[]){9, 0}};
    float made[HEIGHT / 10][WIDTH];
    size_t next = 0;
    clf_fleet *fleet = open_capped(24 << 10);
    run(&shrinking, clf_array_from_reader(fleet, read_in_order, &next, 1, CLF_F32, 2, shape, NULL),
        wrap(fleet, made[0], lengths));
    for (size_t y = 0; y < lengths[0]; y++)
        assert_memory_equal(made[y], image + (10 * y + 9) * WIDTH, sizeof made[y]);
    clf_fleet_release(fleet);
}

static void a_card_is_sent_the_source_of_a_rotation_once_if_it_has_room(void **state) {
    const size_t side = 1500, lengths[] = {side, side}, bytes = side * side * sizeof(float);
    const size_t caps[] = {0, bytes};
    float *source = random_floats(&(uint64_t){2}, side * side), *made[COUNT(caps)];
    for (size_t i = 0; i < COUNT(caps); i++) {
        clf_fleet *fleet = open_fleet("0", true, "");
        clf_fleet_device_memory(fleet, caps[i]);
        made[i] = allocate(bytes);
        clf_array *src = wrap(fleet, source, lengths), *dst = wrap(fleet, made[i], lengths);
        clf_launch *launch = clf_resample(&turning, src, dst, NULL);
        size_t sent = run_launch(fleet, launch, CLF_USAGE_BYTES_IN);
        assert_in_range(sent, bytes, caps[i] ? SIZE_MAX : bytes + bytes / 100);
        clf_launch_release(launch);
        clf_array_release(src);
        clf_array_release(dst);
        clf_fleet_release(fleet);
    }
    assert_memory_equal(made[0], made[1], bytes);
    free(made[0]);
    free(made[1]);
    free(source);
}

static void wrong_requests_are_refused(void **state) {
    const struct {
        clf_resampling how;
        const char *message;
    } cases[] = {
        {{.order = 6}, "order is 0 to 5"},
        {{.border = (clf_border)9}, "not a border"},
        {{.offset = (const double[]){NAN, 0}}, "must be finite"},
        {{.src_start = (const size_t[]){5, 0}}, "no part of the source"},
        {{.along = (const bool[]){false, true}, .dst_start = (const size_t[]){1, 0}},
         "axis 0 is not resampled"},
    };
    clf_fleet *fleet = open_capped(0);
    clf_array *src = wrap(fleet, image, shape), *dst = clf_array_like(src, NULL);
    clf_error *error = NULL;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_null(clf_resample(&cases[i].how, src, dst, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, cases[i].message);
    }
    assert_null(clf_resample(&turning, src, src, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "overlap");
    assert_null(clf_resample_at(&(clf_resampling){0}, src, src, dst, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`coordinates` must be 2 times");
    clf_array_release(src);
    clf_array_release(dst);
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_is_lost_changes_nothing),
        cmocka_unit_test(a_part_needs_only_what_it_is_said_to),
        cmocka_unit_test(a_stream_is_read_in_order_even_where_rows_are_stepped_over),
        cmocka_unit_test(a_card_is_sent_the_source_of_a_rotation_once_if_it_has_room),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
