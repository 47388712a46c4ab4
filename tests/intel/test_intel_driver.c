/* Builds and enqueues every operation on Intel's GPU driver, under without_gpu.sh. No kernel runs,
 * so this finds failed builds, refusals and aborts, and says nothing of results or of speed.
 *
 *   test_intel_driver f64|no-f64 [PATTERN]
 *
 * The first says what the device should have, and the second which tests to run. */
#include "library/overlaps.h"

#include <malloc.h>

#define SIDE ((size_t)192)

static clf_fleet *fleet;
static bool has_f64;

static clf_array *new_array(clf_type type, unsigned axes, const size_t *shape) {
    clf_array *array = clf_array_new(fleet, type, axes, shape, NULL);
    assert_non_null(array);
    return array;
}

static clf_array *new_image(clf_type type) {
    return new_array(type, 2, (size_t[]){SIDE, SIDE});
}

/* Runs a launch in one tile, as an express job if it can be one, and in several tiles. Without f64,
 * data of that type must be refused for that cause. Releases the launch. */
static void enqueue(const char *name, clf_type type, clf_launch *launch) {
    if (!launch)
        fail_msg("%s of %s has no launch", name, clf_type_name(type));
    for (int round = 0; round < 3; round++) {
        clf_error *error = NULL;
        clf_launch_tile(launch, round == 2 ? 50 : 0);
        clf_job *job = clf_submit(launch, &error);
        if (job)
            clf_job_wait(job, &error);
        if (type == CLF_F64 && !has_f64)
            assert_error(&error, CLF_ERROR_UNSUPPORTED, "f64");
        else if (error)
            fail_msg("%s of %s: %s\n%s", name, clf_type_name(type), clf_error_message(error),
                     clf_error_log(error));
        else
            assert_true(clf_job_usage(job, 0, CLF_USAGE_TILES) > 0);
        clf_job_release(job);
    }
    clf_launch_release(launch);
}

#define ENQUEUE(type, call) enqueue(#call, type, call)

static void the_device_is_the_gpu_that_was_asked_for(void **state) {
    const clf_device *device = clf_fleet_device(fleet, 0);
    assert_int_equal(clf_fleet_device_count(fleet), 1);
    assert_int_equal(clf_device_type(device), CLF_DEVICE_GPU);
    assert_contains(clf_device_platform(device), "Intel");
    assert_contains(clf_device_features(device), "host-memory");
    assert_int_equal(strstr(clf_device_features(device), "f64") != NULL, has_f64);
}

static void every_filter_is_enqueued(void **state) {
    static const double weights[9] = {1, 2, 1, 0, 0, 0, -1, -2, -1};
    static const size_t small[] = {3, 3};
    static const clf_type types[] = {CLF_U8, CLF_F32, CLF_F64};
    const clf_border border = CLF_BORDER_REFLECT;
    for (size_t i = 0; i < COUNT(types); i++) {
        clf_type type = types[i];
        clf_array *src = new_image(type), *dst = new_image(type), *mask = new_image(CLF_U8);
        clf_array *colour = new_array(type, 3, (size_t[]){SIDE, SIDE, 3});
        ENQUEUE(type, clf_gaussian(src, dst, (double[]){2, 2}, border, NULL));
        ENQUEUE(type, clf_box(src, dst, small, border, NULL));
        ENQUEUE(type, clf_median(src, dst, small, border, NULL));
        ENQUEUE(type, clf_erode(src, dst, small, border, NULL));
        ENQUEUE(type, clf_dilate(src, dst, small, CLF_BORDER_WRAP, NULL));
        ENQUEUE(type, clf_convolve(src, dst, weights, small, border, NULL));
        ENQUEUE(type, clf_sobel(src, dst, (bool[]){true, true}, border, NULL));
        ENQUEUE(type, clf_gain(src, dst, 2, 1, NULL));
        ENQUEUE(type, clf_gamma(src, dst, 0.5, NULL));
        ENQUEUE(type, clf_threshold(src, mask, 0.5, NULL));
        ENQUEUE(type, clf_gray(colour, dst, NULL));
        ENQUEUE(type, clf_otsu(src, mask, NULL));
        clf_array_release(colour);
        clf_array_release(mask);
        clf_array_release(dst);
        clf_array_release(src);
    }
}

static void large_windows_have_kernels_of_their_own(void **state) {
    static const size_t large[] = {13, 13};
    const clf_border border = CLF_BORDER_REFLECT;
    clf_array *src = new_image(CLF_F32), *dst = new_image(CLF_F32);
    ENQUEUE(CLF_F32, clf_gaussian(src, dst, (double[]){20, 20}, border, NULL));
    ENQUEUE(CLF_F32, clf_box(src, dst, large, border, NULL));
    ENQUEUE(CLF_F32, clf_erode(src, dst, large, border, NULL));
    ENQUEUE(CLF_F32, clf_median(src, dst, large, border, NULL));
    bool notched[13 * 13];
    for (size_t i = 0; i < sizeof notched; i++)
        notched[i] = i % 13 > i / 13 / 2;
    clf_chain *chain = clf_chain_new(2, border, NULL);
    clf_chain_erode(chain, large);
    clf_chain_footprint(chain, notched);
    ENQUEUE(CLF_F32, clf_chain_launch(chain, src, dst, NULL));
    clf_chain_release(chain);
    clf_array_release(dst);
    clf_array_release(src);
}

static void general_programs_are_enqueued(void **state) {
    clf_fleet *usual = fleet;
    setenv("CLFLEET_PROGRAMS", "general", 1);
    fleet = open_fleet("gpu", false, "");
    large_windows_have_kernels_of_their_own(state);
    clf_fleet_release(fleet);
    setenv("CLFLEET_PROGRAMS", "specialized", 1);
    fleet = usual;
}

static void formulas_and_blocks_are_enqueued(void **state) {
    for (clf_type type = CLF_F32; type <= CLF_F64; type++) {
        clf_array *src = new_image(type), *row = new_array(type, 1, (size_t[]){SIDE}),
                  *dst = new_image(type);
        clf_expression *e = clf_expression_new(NULL);
        unsigned pair[] = {clf_expression_input(e, src), clf_expression_input(e, row)};
        for (clf_function function = CLF_FN_DIVIDE; function <= CLF_FN_TANH; function++)
            pair[0] = function == CLF_FN_WHERE ? pair[0] : clf_expression_apply(e, function, pair);
        clf_expression_output(e, pair[0], dst);
        ENQUEUE(type, clf_expression_launch(e, NULL));
        ENQUEUE(type, clf_reduce_along(src, 0, SIDE, CLF_STAT_STD, row, NULL, NULL));
        clf_expression_release(e);
        clf_array_release(dst);
        clf_array_release(row);
        clf_array_release(src);
    }
    clf_array *wide = new_array(CLF_F32, 2, (size_t[]){20, 100000}),
              *dst = clf_array_like(wide, NULL);
    clf_fleet_device_memory(fleet, 1000000);
    ENQUEUE(CLF_F32, clf_gaussian(wide, dst, (double[]){2, 2}, CLF_BORDER_REFLECT, NULL));
    clf_fleet_device_memory(fleet, 0);
    clf_array_release(dst);
    clf_array_release(wide);
}

static void every_reduction_is_enqueued(void **state) {
    static const clf_type types[] = {CLF_U8, CLF_F32, CLF_F64};
    static const double edges[] = {0, 1, 2, 3, 4};
    static const char squares[] = "typedef float partial;"
                                  "partial identity(void) { return 0; }"
                                  "partial partial_of(element x, ulong index) { return x * x; }"
                                  "partial combine(partial a, partial b) { return a + b; }";
    const unsigned all = CLF_STAT_ARGMIN | CLF_STAT_ARGMAX | CLF_STAT_SUM | CLF_STAT_STD;
    for (size_t i = 0; i < COUNT(types); i++) {
        clf_array *src = new_array(types[i], 1, (size_t[]){1 << 20});
        clf_array *counts = new_array(CLF_U64, 1, (size_t[]){COUNT(edges) - 1});
        clf_array *total = new_array(CLF_F32, 1, (size_t[]){1});
        ENQUEUE(types[i], clf_summarize(src, all, CLF_SKIP_NAN, NULL));
        ENQUEUE(types[i], clf_histogram(src, counts, edges, NULL));
        ENQUEUE(types[i], clf_reduce(src, total, squares, NULL));
        clf_array_release(total);
        clf_array_release(counts);
        clf_array_release(src);
    }
}

/* No kernel runs, so malloc is made to clear the memory that lists and counts are read from. */
static void segmentation_is_enqueued(void **state) {
    const unsigned all = 2 * CLF_OBJECT_BACKGROUND - 1;
    clf_array *src = new_image(CLF_U8), *mask = new_image(CLF_U8), *real = new_image(CLF_F32);
    clf_array *labels = new_image(CLF_I32), *flooded = new_image(CLF_I32);
    mallopt(M_PERTURB, 0xff);
    ENQUEUE(CLF_U8, clf_label(src, labels, 2, NULL, NULL, NULL));
    ENQUEUE(CLF_U8, clf_fill_holes(src, mask, 2, NULL, 1, NULL));
    ENQUEUE(CLF_U8, clf_distance(src, real, NULL, 2, NULL, NULL));
    ENQUEUE(CLF_F32, clf_watershed(real, labels, mask, NULL, flooded, 2, 2, NULL));
    ENQUEUE(CLF_F32, clf_measure_objects(labels, real, all, NULL));
    clf_array *arrays[] = {src, mask, real, labels, flooded};
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
}

/* Coordinates are of f64, whatever the data. */
static void resampling_is_enqueued(void **state) {
    const clf_resampling cubic = {
        .order = 3, .prefilters = true, .matrix = (const double[]){0.8, 0.6, -0.6, 0.8}};
    clf_array *src = new_image(CLF_U8), *dst = new_image(CLF_F32);
    clf_array *points = new_array(CLF_F32, 3, (size_t[]){2, SIDE, SIDE});
    ENQUEUE(CLF_F64, clf_resample(&cubic, src, dst, NULL));
    ENQUEUE(CLF_F64, clf_resample_at(&(clf_resampling){.order = 1}, src, points, dst, NULL));
    clf_array *arrays[] = {src, dst, points};
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
}

static void products_and_a_users_kernel_are_enqueued(void **state) {
    for (clf_type type = CLF_F32; type <= CLF_F64; type++) {
        clf_array *a = new_image(type), *b = new_image(type), *c = new_image(type);
        ENQUEUE(type, clf_matmul(a, b, c, NULL));
        ENQUEUE(type,
                clf_gemm(CLF_ROW_MAJOR, 0, 0, SIDE, 1, SIDE, 1, a, SIDE, b, 1, 0, c, 1, NULL));
        clf_array_release(c);
        clf_array_release(b);
        clf_array_release(a);
    }
    clf_array *host = new_array(CLF_I32, 1, (size_t[]){SIDE});
    clf_array *resident = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){SIDE}, NULL);
    ENQUEUE(CLF_I32, launch_increment(fleet, host, SIDE));
    ENQUEUE(CLF_I32, launch_increment(fleet, resident, SIDE));
    assert_non_null(clf_array_read(resident, NULL));
    clf_array_release(resident);
    clf_array_release(host);
}

static void a_matrix_is_multiplied_by_itself(void **state) {
    for (size_t tile = 0; tile <= 64; tile += 64) {
        assert_int_equal(square_matrix(fleet, (overlap_plan){0, tile, true}), 0);
        assert_int_equal(square_matrix(fleet, (overlap_plan){NUMPY_OFFSET, tile, true}),
                         2 * SQUARE_SIDE * SQUARE_SIDE * sizeof(float));
    }
}

static void a_kernel_is_given_overlapping_slices(void **state) {
    for (second_input second = 0; second < SECOND_INPUTS; second++)
        for (size_t offset = 0; offset <= NUMPY_OFFSET; offset += NUMPY_OFFSET)
            for (size_t tile = 0; tile <= 4096; tile += 4096)
                for (size_t shift = 1; shift <= 2048; shift *= 2048)
                    subtract_slices(fleet, (overlap_plan){offset, tile, true}, shift, second);
}

static void threads_of_one_fleet_or_of_two_sum_overlapping_slices(void **state) {
    clf_fleet *fleets[] = {fleet, open_strict_fleet("auto", "")};
    for (unsigned count = 1; count <= 2; count++)
        for (size_t items = 1 << 14; items <= 1 << 20; items <<= 6)
            sum_slices(fleets, count, (overlap_plan){.is_dry_run = true}, items, 8);
    clf_fleet_release(fleets[1]);
}

static int set_up(void **state) {
    fleet = open_strict_fleet("auto", "");
    return 0;
}

static int tear_down(void **state) {
    clf_fleet_release(fleet);
    return 0;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_is_the_gpu_that_was_asked_for),
        cmocka_unit_test(every_filter_is_enqueued),
        cmocka_unit_test(large_windows_have_kernels_of_their_own),
        cmocka_unit_test(general_programs_are_enqueued),
        cmocka_unit_test(formulas_and_blocks_are_enqueued),
        cmocka_unit_test(every_reduction_is_enqueued),
        cmocka_unit_test(segmentation_is_enqueued),
        cmocka_unit_test(resampling_is_enqueued),
        cmocka_unit_test(products_and_a_users_kernel_are_enqueued),
        cmocka_unit_test(a_matrix_is_multiplied_by_itself),
        cmocka_unit_test(a_kernel_is_given_overlapping_slices),
        cmocka_unit_test(threads_of_one_fleet_or_of_two_sum_overlapping_slices),
    };
    has_f64 = argc > 1 && strcmp(argv[1], "f64") == 0;
    cmocka_set_test_filter(argc > 2 ? argv[2] : NULL);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
