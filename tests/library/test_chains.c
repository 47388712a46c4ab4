/* Chains against the same filters as separate jobs. The command's tests compare those with SciPy.
 */
#include "compiler.h"
#include "support.h"

#include <math.h>

static const double sigma[] = {1, 1}, weights[] = {1, -2, 0, 0.5, 3, -1};
static const size_t odd[] = {3, 3}, even[] = {2, 3};
static const bool both[] = {true, true};

enum {
    STEPS = 10
};

static clf_launch *step_alone(unsigned step, const clf_array *src, clf_array *dst,
                              clf_border border) {
    switch (step) {
    case 0:
        return clf_gain(src, dst, 2, 0.25, NULL);
    case 1:
        return clf_median(src, dst, odd, border, NULL);
    case 2:
        return clf_gaussian(src, dst, sigma, border, NULL);
    case 3:
        return clf_convolve(src, dst, weights, even, border, NULL);
    case 4:
        return clf_erode(src, dst, even, border, NULL);
    case 5:
        return clf_box(src, dst, even, border, NULL);
    case 6:
        return clf_dilate(src, dst, even, border, NULL);
    case 7:
        return clf_sobel(src, dst, both, border, NULL);
    case 8:
        return clf_gamma(src, dst, 0.7, NULL);
    default:
        return clf_otsu(src, dst, NULL);
    }
}

static clf_launch *whole_chain(const clf_array *src, clf_array *dst, clf_border border,
                               bool has_otsu) {
    clf_chain *chain = clf_chain_new(2, border, NULL);
    clf_chain_gain(chain, 2, 0.25);
    clf_chain_median(chain, odd);
    clf_chain_gaussian(chain, sigma);
    clf_chain_convolve(chain, weights, even);
    clf_chain_erode(chain, even);
    clf_chain_box(chain, even);
    clf_chain_dilate(chain, even);
    clf_chain_sobel(chain, both);
    clf_chain_gamma(chain, 0.7);
    if (has_otsu)
        clf_chain_otsu(chain);
    clf_error *error = NULL;
    clf_launch *launch = clf_chain_launch(chain, src, dst, &error);
    clf_chain_release(chain);
    assert_no_error(error);
    return launch;
}

/* Returns what the first steps give, one job after another, to be freed. */
static float *step_by_step(clf_fleet *fleet, const float *image, const size_t *shape,
                           clf_border border, unsigned steps) {
    size_t bytes = shape[0] * shape[1] * sizeof *image;
    float *data[] = {memcpy(allocate(bytes), image, bytes), allocate(bytes)};
    for (unsigned i = 0; i < steps; i++) {
        clf_array *src = clf_array_wrap(fleet, data[i % 2], CLF_F32, 2, shape, NULL);
        clf_array *dst = clf_array_wrap(fleet, data[1 - i % 2], CLF_F32, 2, shape, NULL);
        clf_launch *launch = step_alone(i, src, dst, border);
        run_launch(fleet, launch, CLF_USAGE_TILES);
        clf_launch_release(launch);
        clf_array_release(src);
        clf_array_release(dst);
    }
    free(data[1 - steps % 2]);
    return data[steps % 2];
}

typedef struct {
    size_t shape[2], tile;
    clf_border border;
    bool has_otsu, is_resident;
} trial;

/* The arrays are views that start a row in, so that few are aligned. Two jobs are under way. */
static void check_chain(clf_fleet *fleet, uint64_t *seed, trial t) {
    size_t count = t.shape[0] * t.shape[1], padded[] = {t.shape[0] + 1, t.shape[1]};
    float *image = random_floats(seed, count);
    float *expected = step_by_step(fleet, image, t.shape, t.border, STEPS - !t.has_otsu);
    clf_array *whole =
        (t.is_resident ? clf_array_resident : clf_array_new)(fleet, CLF_F32, 2, padded, NULL);
    clf_array *other = clf_array_like(whole, NULL);
    clf_array *src = clf_array_view(whole, 1, t.shape[0], NULL);
    clf_array *dst = clf_array_view(other, 1, t.shape[0], NULL);
    memcpy(clf_array_write(src, NULL), image, count * sizeof *image);
    clf_launch *launch = whole_chain(src, dst, t.border, t.has_otsu);
    clf_launch_tile(launch, t.tile);
    clf_job *first = clf_submit(launch, NULL), *second = clf_submit(launch, NULL);
    clf_launch_release(launch);
    finish(fleet, first, CLF_USAGE_TILES);
    finish(fleet, second, CLF_USAGE_TILES);
    const float *result = clf_array_read(other, NULL);
    for (size_t x = 0; x < t.shape[1]; x++)
        assert_true(result[x] == 0);
    assert_memory_equal(result + t.shape[1], expected, count * sizeof *expected);
    clf_array *arrays[] = {whole, other, src, dst};
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    free(image);
    free(expected);
}

static void a_chain_gives_the_bits_of_its_steps_run_one_by_one(void **state) {
    static const size_t lengths[] = {1, 2, 5, 13, 37, 64, 131}, tiles[] = {0, 0, 1, 7, 40};
    uint64_t seed = 6;
    for (unsigned run = 0; run < 2 * count_platforms(); run++) {
        clf_fleet *fleet = open_fleet(platform_selector(run / 2), run % 2, "");
        for (size_t i = 0; i < 20; i++)
            check_chain(fleet, &seed,
                        (trial){{PICK_FROM(&seed, lengths), PICK_FROM(&seed, lengths)},
                                PICK_FROM(&seed, tiles),
                                (clf_border)(i % 5),
                                pick(&seed, 0, 1),
                                pick(&seed, 0, 1)});
        clf_fleet_release(fleet);
    }
}

static void a_tile_of_several_chunks_has_no_seams(void **state) {
    uint64_t seed = 7;
    clf_fleet *fleet = open_fleet("auto,-gpu", false, "");
    const size_t height = 4099, width = 2304;
    check_chain(fleet, &seed, (trial){{height, width}, height, CLF_BORDER_WRAP, false, false});
    check_chain(fleet, &seed, (trial){{height, width + 1}, 0, CLF_BORDER_MIRROR, true, false});
    clf_fleet_release(fleet);
}

static void otsu_leaves_resident_arrays_on_the_device(void **state) {
    uint64_t seed = 8;
    const size_t shape[] = {512, 1024}, bytes = shape[0] * shape[1] * sizeof(float);
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *src = clf_array_resident(fleet, CLF_F32, 2, shape, NULL),
              *dst = clf_array_like(src, NULL);
    float *image = random_floats(&seed, shape[0] * shape[1]);
    memcpy(clf_array_write(src, NULL), image, bytes);
    clf_launch *launch = whole_chain(src, dst, CLF_BORDER_REFLECT, true);
    assert_in_range(run_launch(fleet, launch, CLF_USAGE_BYTES_IN), bytes, bytes + bytes / 16);
    assert_in_range(run_launch(fleet, launch, CLF_USAGE_BYTES_IN), 0, bytes / 16);
    assert_in_range(run_launch(fleet, launch, CLF_USAGE_BYTES_OUT), 1, bytes / 16);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    clf_fleet_release(fleet);
    free(image);
}

static void gray_and_threshold_alone_and_an_empty_array(void **state) {
    uint8_t pixels[] = {255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9}, grey[4], mask[4];
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *arrays[] = {clf_array_wrap(fleet, pixels, CLF_U8, 2, (size_t[]){4, 3}, NULL),
                           clf_array_wrap(fleet, grey, CLF_U8, 1, (size_t[]){4}, NULL),
                           clf_array_wrap(fleet, mask, CLF_U8, 1, (size_t[]){4}, NULL),
                           clf_array_new(fleet, CLF_F32, 2, (size_t[]){3, 0}, NULL),
                           clf_array_new(fleet, CLF_F32, 2, (size_t[]){3, 0}, NULL)};
    clf_launch *launches[] = {clf_gray(arrays[0], arrays[1], NULL),
                              clf_threshold(arrays[1], arrays[2], 18, NULL),
                              whole_chain(arrays[3], arrays[4], CLF_BORDER_WRAP, true)};
    for (size_t i = 0; i < COUNT(launches); i++) {
        assert_int_equal(run_launch(fleet, launches[i], CLF_USAGE_TILES) > 0, i < 2);
        clf_launch_release(launches[i]);
    }
    assert_memory_equal(grey, ((uint8_t[]){54, 182, 18, 9}), sizeof grey);
    assert_memory_equal(mask, ((uint8_t[]){255, 255, 0, 0}), sizeof mask);
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(fleet);
}

#define ASSERT_REFUSED(call, code, cause)                                                          \
    do {                                                                                           \
        assert_null(call);                                                                         \
        assert_error(&error, code, cause);                                                         \
    } while (0)

static void wrong_steps_are_refused_with_their_cause(void **state) {
    const clf_code wrong = CLF_ERROR_ARGUMENT, past = CLF_ERROR_UNSUPPORTED;
    const clf_border border = CLF_BORDER_REFLECT;
    clf_error *error = NULL;
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *a = clf_array_new(fleet, CLF_U8, 4, (size_t[]){2, 3, 4, 5}, NULL),
              *b = clf_array_like(a, NULL);
    clf_array *flat = clf_array_new(fleet, CLF_U8, 3, (size_t[]){2, 3, 4}, NULL);
    ASSERT_REFUSED(clf_box(a, b, (size_t[]){1, 0, 1, 1}, border, &error), wrong, "not 0");
    ASSERT_REFUSED(clf_erode(a, b, (size_t[]){1, 8192, 1, 1}, border, &error), wrong, "not 8192");
    ASSERT_REFUSED(clf_dilate(a, b, NULL, border, &error), wrong, "`size` is NULL");
    ASSERT_REFUSED(clf_median(a, b, (size_t[]){1, 256, 256, 1}, border, &error), past, "has 65536");
    ASSERT_REFUSED(clf_box(a, b, (size_t[]){3, 3, 1, 3}, border, &error), past,
                   "must leave axis 1 alone");
    ASSERT_REFUSED(clf_convolve(a, b, (double[]){NAN}, (size_t[]){1, 1, 1, 1}, border, &error),
                   wrong, "a weight must be finite");
    ASSERT_REFUSED(clf_sobel(a, b, (bool[4]){false}, border, &error), wrong, "needs an axis");
    ASSERT_REFUSED(clf_gain(a, b, 1, INFINITY, &error), wrong, "offset must be finite");
    ASSERT_REFUSED(clf_gamma(a, b, 0, &error), wrong, "above 0");
    ASSERT_REFUSED(clf_threshold(a, b, NAN, &error), wrong, "not NaN");
    ASSERT_REFUSED(clf_otsu(a, a, &error), wrong, "overlap");
    ASSERT_REFUSED(clf_otsu(a, flat, &error), wrong, "differ in shape");
    ASSERT_REFUSED(clf_gray(a, b, &error), wrong, "without its last axis");
    ASSERT_REFUSED(clf_gray(a, flat, &error), wrong, "1 to 4 channels, not 5");
    ASSERT_REFUSED(clf_chain_new(9, border, &error), wrong, "not 9");

    clf_array *deep = clf_array_new(fleet, CLF_U8, 4, (size_t[]){1, 1, 1, 70000}, NULL),
              *deep_too = clf_array_like(deep, NULL);
    ASSERT_REFUSED(clf_erode(deep, deep_too, (size_t[]){2, 1, 8191, 1}, border, &error), past,
                   "with 70000 channels");
    clf_array_release(deep);
    clf_array_release(deep_too);

    clf_chain *chain = clf_chain_new(3, border, NULL);
    for (int i = 0; i < CLF_MAX_CHAIN_STEPS; i++)
        clf_chain_gain(chain, 1, 1);
    ASSERT_REFUSED(clf_chain_launch(chain, a, b, &error), wrong, "the chain has 3 axes");
    clf_chain_otsu(chain);
    clf_chain_gamma(chain, -1);
    ASSERT_REFUSED(clf_chain_launch(chain, a, b, &error), past, "may have 32 steps");
    clf_chain_release(chain);
    clf_array_release(a);
    clf_array_release(b);
    clf_array_release(flat);
    clf_fleet_release(fleet);
}

/* Dilates one bright pixel by a window of 2 x 3. */
static bool spread(clf_fleet *fleet, const size_t *before, uint8_t result[16], clf_error **error) {
    uint8_t pixels[16] = {[5] = 9};
    clf_array *src = clf_array_wrap(fleet, pixels, CLF_U8, 2, (size_t[]){4, 4}, error);
    clf_array *dst = clf_array_wrap(fleet, result, CLF_U8, 2, (size_t[]){4, 4}, error);
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_CONSTANT, error);
    clf_chain_dilate(chain, even);
    clf_chain_anchor(chain, before);
    clf_launch *launch = clf_chain_launch(chain, src, dst, error);
    if (launch)
        run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    clf_chain_release(chain);
    clf_array_release(src);
    clf_array_release(dst);
    return !*error;
}

static void an_anchor_moves_the_window_and_must_lie_in_it(void **state) {
    uint8_t result[16];
    clf_error *error = NULL;
    clf_fleet *fleet = open_fleet("auto", false, "");
    assert_true(spread(fleet, (size_t[]){1, 2}, result, &error));
    assert_memory_equal(result, ((uint8_t[16]){[5] = 9, 9, 9, [9] = 9, 9, 9}), sizeof result);
    assert_false(spread(fleet, (size_t[]){2, 0}, result, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "an anchor of 2 is outside a window of 2");

    clf_array *a = clf_array_new(fleet, CLF_U8, 2, odd, NULL), *b = clf_array_like(a, NULL);
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_WRAP, NULL);
    clf_chain_gaussian(chain, sigma);
    clf_chain_anchor(chain, (size_t[]){0, 0});
    ASSERT_REFUSED(clf_chain_launch(chain, a, b, &error), CLF_ERROR_ARGUMENT, "must follow a box");
    clf_chain_release(chain);
    clf_array_release(a);
    clf_array_release(b);
    clf_fleet_release(fleet);
}

enum {
    LINE = 8
};

/* Runs the chain on one row, which spans all of i8, and releases it. */
static void assert_row_gives(clf_fleet *fleet, clf_chain *chain, const int16_t expected[LINE]) {
    int8_t row[LINE] = {1, 5, -128, 127, 3, 3, 9, 0};
    int16_t result[LINE];
    clf_error *error = NULL;
    clf_array *src = clf_array_wrap(fleet, row, CLF_I8, 1, (size_t[]){LINE}, NULL);
    clf_array *dst = clf_array_wrap(fleet, result, CLF_I16, 1, (size_t[]){LINE}, NULL);
    clf_launch *launch = clf_chain_launch(chain, src, dst, &error);
    clf_chain_release(chain);
    assert_no_error(error);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_memory_equal(result, expected, sizeof result);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
}

static clf_chain *row_chain(void (*add)(clf_chain *chain, const size_t *size),
                            const bool *footprint) {
    clf_chain *chain = clf_chain_new(1, CLF_BORDER_NEAREST, NULL);
    add(chain, odd);
    if (footprint)
        clf_chain_footprint(chain, footprint);
    return chain;
}

static void add_second_rank(clf_chain *chain, const size_t *size) {
    clf_chain_rank(chain, size, 1);
}

/* The element before the centre, and the centre. */
static const bool leading[] = {true, true, false};

static void a_footprint_picks_elements_and_a_dilation_turns_it(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    assert_row_gives(fleet, row_chain(clf_chain_dilate, leading),
                     (int16_t[]){5, 5, 127, 127, 3, 9, 9, 0});
    assert_row_gives(fleet, row_chain(add_second_rank, leading),
                     (int16_t[]){1, 5, 5, 127, 127, 3, 9, 9});
    clf_chain *chain = row_chain(clf_chain_erode, leading);
    clf_chain_heights(chain, (double[]){10, 1, 99});
    assert_row_gives(fleet, chain, (int16_t[]){-9, -9, -129, -138, 2, -7, -7, -1});
    clf_fleet_release(fleet);
}

static void differences_of_integers_are_exact(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    assert_row_gives(fleet, row_chain(clf_chain_morphological_gradient, NULL),
                     (int16_t[]){4, 133, 255, 255, 124, 6, 9, 9});
    assert_row_gives(fleet, row_chain(clf_chain_black_tophat, NULL),
                     (int16_t[]){4, 0, 133, 0, 6, 6, 0, 9});
    clf_fleet_release(fleet);
}

static void assert_chain_refused(clf_fleet *fleet, clf_chain *chain, const char *words) {
    clf_error *error = NULL;
    clf_array *a = clf_array_new(fleet, CLF_U8, 1, odd, NULL), *b = clf_array_like(a, NULL);
    ASSERT_REFUSED(clf_chain_launch(chain, a, b, &error), CLF_ERROR_ARGUMENT, words);
    clf_chain_release(chain);
    clf_array_release(a);
    clf_array_release(b);
}

static void wrong_footprints_heights_and_ranks_are_refused(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    assert_chain_refused(fleet, row_chain(clf_chain_box, leading), "`footprint` must follow");
    assert_chain_refused(fleet, row_chain(clf_chain_open, (bool[3]){false}), "that is true");
    assert_chain_refused(fleet, row_chain(add_second_rank, (bool[3]){true}),
                         "a rank of 1 is outside a footprint of 1");
    clf_chain *chain = row_chain(clf_chain_median, NULL);
    clf_chain_heights(chain, weights);
    assert_chain_refused(fleet, chain, "a median can't have heights");
    chain = row_chain(clf_chain_close, leading);
    clf_chain_heights(chain, (double[]){0, NAN, 0});
    assert_chain_refused(fleet, chain, "a height must be finite");
    chain = row_chain(clf_chain_close, leading);
    clf_chain_rank(chain, odd, 3);
    assert_chain_refused(fleet, chain, "a rank of 3 is outside a window of 3");
    clf_fleet_release(fleet);
}

static void an_output_that_wraps_takes_rounded_values_modulo_its_range(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    const int16_t values[] = {-72, -1, 5, 600};
    const size_t shape[] = {COUNT(values)};
    clf_array *src = clf_array_new(fleet, CLF_I16, 1, shape, NULL);
    clf_array *dst = clf_array_new(fleet, CLF_U8, 1, shape, NULL);
    memcpy(clf_array_write(src, NULL), values, sizeof values);
    const uint8_t expected[][COUNT(values)] = {{184, 255, 5, 88}, {220, 0, 2, 44}};
    clf_chain *chain = clf_chain_new(1, CLF_BORDER_REFLECT, NULL);
    clf_chain_wrap_output(chain);
    for (size_t halvings = 0; halvings < COUNT(expected); halvings++) {
        clf_launch *launch = clf_chain_launch(chain, src, dst, NULL);
        run_launch(fleet, launch, CLF_USAGE_TILES);
        assert_memory_equal(clf_array_read(dst, NULL), expected[halvings], COUNT(values));
        clf_launch_release(launch);
        clf_chain_gain(chain, 0.5, 0);
    }
    clf_chain_release(chain);
    clf_array_release(src);
    clf_array_release(dst);
    clf_fleet_release(fleet);
}

static void each_axis_has_its_border_and_each_step_its_constant(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    const size_t shape[] = {2, 3};
    clf_array *src = clf_array_new(fleet, CLF_U8, 2, shape, NULL);
    clf_array *dst = clf_array_new(fleet, CLF_F32, 2, shape, NULL);
    memcpy(clf_array_write(src, NULL), (uint8_t[]){1, 2, 3, 4, 5, 6}, 6);
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_REFLECT, NULL);
    clf_chain_borders(chain, (clf_border[]){CLF_BORDER_CONSTANT, CLF_BORDER_WRAP});
    /* Each step takes the element above and to the left. Bytes can't hold the first constant. */
    const double corner[9] = {[8] = 1};
    clf_chain_outside(chain, CLF_F64, &(double){-2.5});
    clf_chain_convolve(chain, corner, (size_t[]){3, 3});
    clf_launch *once = clf_chain_launch(chain, src, dst, NULL);
    clf_chain_outside(chain, CLF_I8, &(int8_t){-7});
    clf_chain_convolve(chain, corner, (size_t[]){3, 3});
    clf_launch *twice = clf_chain_launch(chain, src, dst, NULL);
    const float expected[][6] = {{-2.5f, -2.5f, -2.5f, 3, 1, 2}, {-7, -7, -7, -2.5f, -2.5f, -2.5f}};
    for (size_t i = 0; i < COUNT(expected); i++) {
        run_launch(fleet, i ? twice : once, CLF_USAGE_TILES);
        assert_memory_equal(clf_array_read(dst, NULL), expected[i], sizeof expected[i]);
    }
    clf_error *error = NULL;
    clf_chain_borders(chain, (clf_border[]){CLF_BORDER_WRAP, (clf_border)9});
    ASSERT_REFUSED(clf_chain_launch(chain, src, dst, &error), CLF_ERROR_ARGUMENT, "9 is not a");
    clf_launch_release(once);
    clf_launch_release(twice);
    clf_chain_release(chain);
    clf_array_release(src);
    clf_array_release(dst);
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_gives_the_bits_of_its_steps_run_one_by_one),
        cmocka_unit_test(a_tile_of_several_chunks_has_no_seams),
        cmocka_unit_test(otsu_leaves_resident_arrays_on_the_device),
        cmocka_unit_test(gray_and_threshold_alone_and_an_empty_array),
        cmocka_unit_test(wrong_steps_are_refused_with_their_cause),
        cmocka_unit_test(an_anchor_moves_the_window_and_must_lie_in_it),
        cmocka_unit_test(each_axis_has_its_border_and_each_step_its_constant),
        cmocka_unit_test(a_footprint_picks_elements_and_a_dilation_turns_it),
        cmocka_unit_test(differences_of_integers_are_exact),
        cmocka_unit_test(wrong_footprints_heights_and_ranks_are_refused),
        cmocka_unit_test(an_output_that_wraps_takes_rounded_values_modulo_its_range),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
