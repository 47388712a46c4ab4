/* Random stacks, borders, tiles, memory caps and kinds of array. On each platform the result must
 * be the bytes of an unsplit run on one device, and that must agree with the definition. */
#include "compiler.h"
#include "keeping.h"
#include "reference.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    clf_type type; /* u8 or f32. */
    size_t shape[4], count;
    double sigma[4];
    clf_border border;
} problem;

typedef struct {
    keeping src, dst;
    size_t tile, memory;
} method;

static void *solve(clf_fleet *fleet, const problem *p, method how, void *input) {
    size_t size = clf_type_size(p->type);
    tape in = {.data = input}, out = {.data = allocate(p->count * size)};
    memset(out.data, 0xAB, p->count * size);
    clf_error *error = NULL;
    clf_fleet_device_memory(fleet, how.memory);
    array_plan plan = {how.src, p->type, 4, p->shape, .row_axes = 2};
    clf_array *src = keep(fleet, &in, plan, &error);
    plan.kept = how.dst;
    plan.is_output = plan.is_fresh = true;
    clf_array *dst = keep(fleet, &out, plan, &error);
    clf_launch *launch = clf_gaussian(src, dst, p->sigma, p->border, &error);
    clf_launch_tile(launch, how.tile);
    clf_job *job = clf_submit(launch, &error);
    assert_no_error(error);
    assert_true(finish(fleet, job, CLF_USAGE_TILES) > 0);
    if (how.dst == PINNED || how.dst == RESIDENT)
        memcpy(out.data, clf_array_read(dst, NULL), p->count * size);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    return out.data;
}

static double element(const problem *p, const void *data, size_t i) {
    return p->type == CLF_U8 ? (double)((const uint8_t *)data)[i] : ((const float *)data)[i];
}

static void assert_matches_definition(const problem *p, const void *input, const void *output,
                                      double tolerance) {
    double *expected = allocate(p->count * sizeof *expected);
    for (size_t i = 0; i < p->count; i++)
        expected[i] = element(p, input, i);
    reference_gaussian(expected, 4, p->shape, p->sigma, p->border);
    for (size_t i = 0; i < p->count; i++) {
        double got = element(p, output, i);
        if (isnan(got) != isnan(expected[i]) || fabs(got - expected[i]) > tolerance)
            fail_msg("element %zu of %zu x %zu x %zu x %zu, sigma %g, %g, border %d: %g, not %g", i,
                     p->shape[0], p->shape[1], p->shape[2], p->shape[3], p->sigma[1], p->sigma[2],
                     p->border, got, expected[i]);
    }
    free(expected);
}

/* The GPU's kernel is built for each of these, so there are few. */
static const struct {
    clf_type type;
    size_t channels;
    double sigma_y, sigma_x;
} forms[] = {
    {CLF_F32, 1, 4, 4},   {CLF_F32, 2, 0.6, 9}, {CLF_U8, 3, 4, 4},   {CLF_U8, 1, 1.3, 0.1},
    {CLF_F32, 5, 2, 1.5}, {CLF_F32, 1, 13, 21}, {CLF_U8, 3, 14, 35}, {CLF_U8, 1, 1.3, 7.4},
};

static problem random_problem(uint64_t *seed) {
    static const size_t limits[] = {3, 40, 130}, widths[] = {1, 16, 64, 224, 1001, 1056};
    size_t form = pick(seed, 0, COUNT(forms) - 1);
    problem p = {.type = forms[form].type,
                 .sigma = {0, forms[form].sigma_y, forms[form].sigma_x, 0},
                 .border = (clf_border)pick(seed, 0, CLF_BORDER_CONSTANT)};
    p.shape[0] = pick(seed, 1, 3);
    p.shape[1] = pick(seed, 1, PICK_FROM(seed, limits));
    p.shape[2] = pick(seed, 0, 2) ? pick(seed, 1, 130) : PICK_FROM(seed, widths);
    p.shape[3] = forms[form].channels;
    p.count = p.shape[0] * p.shape[1] * p.shape[2] * p.shape[3];
    return p;
}

static method random_method(uint64_t *seed, const problem *p) {
    method how = {.src = pick_keeping(seed)};
    how.dst = pick_keeping(seed);
    how.tile = pick(seed, 0, 3) ? pick(seed, 1, p->shape[1] + 20) : 0;
    /* At least twice what a tile of one row can take, with its halo, weights and scratch. */
    size_t row = p->shape[2] * p->shape[3] * sizeof(float);
    size_t rows = 2 * (size_t)(16 * p->sigma[1] + 10) + pick(seed, 0, 100);
    how.memory = pick(seed, 0, 1) ? row * rows + 8192 : 0;
    return how;
}

static void check_platforms(uint64_t seed, bool force_copy, const char *kernels) {
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        char first_device[8];
        snprintf(first_device, sizeof first_device, "%ld",
                 strtol(platform_selector(platform), NULL, 10));
        clf_fleet *one = open_fleet(first_device, false, "");
        clf_fleet *all = open_fleet(platform_selector(platform), force_copy, kernels);
        for (size_t round = 0; round < 60; round++) {
            problem p = random_problem(&seed);
            float *input = random_floats(&seed, p.count);
            for (size_t i = 0; p.type == CLF_U8 && i < p.count; i++)
                ((uint8_t *)input)[i] = (uint8_t)pick(&seed, 0, 255);
            void *whole = solve(one, &p, (method){.tile = SIZE_MAX}, input);
            assert_matches_definition(&p, input, whole, p.type == CLF_U8 ? 0.501 : 2e-6);
            void *split = solve(all, &p, random_method(&seed, &p), input);
            assert_memory_equal(split, whole, p.count * clf_type_size(p.type));
            free(split);
            free(whole);
            free(input);
        }
        clf_fleet_release(all);
        clf_fleet_release(one);
    }
}

static void split_runs_match_unsplit(void **state) {
    check_platforms(11, false, "");
}

static void split_runs_match_unsplit_when_copied(void **state) {
    check_platforms(12, true, "");
}

static void gpu_kernel_matches_the_default(void **state) {
    check_platforms(13, true, "gpu");
}

static void plain_kernels_match_the_default(void **state) {
    check_platforms(14, false, "plain");
}

static void narrow_vectors_match_the_default(void **state) {
    check_platforms(19, false, "narrow");
}

/* Runs a hand-made f32 problem on each platform. */
static void check_kernel(const problem *p, float *input, double tolerance, const char *kernels) {
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        clf_fleet *fleet = open_fleet(platform_selector(platform), false, kernels);
        void *output = solve(fleet, p, (method){.tile = 49}, input);
        assert_matches_definition(p, input, output, tolerance);
        free(output);
        clf_fleet_release(fleet);
    }
}

static void check_every_kernel(const problem *p, float *input, double tolerance) {
    static const char *const shapes[] = {"", "gpu", "plain"};
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_kernel(p, input, tolerance, shapes[i]);
    free(input);
}

static void nan_and_infinity_spread_only_as_far_as_the_window(void **state) {
    problem p = {CLF_F32, {1, 100, 300, 1}, 30000, {0, 4, 4, 0}, CLF_BORDER_CONSTANT};
    float *input = random_floats(&(uint64_t){15}, p.count);
    input[0] = input[48 * 300 + 230] = NAN;
    input[p.count - 1] = INFINITY;
    check_every_kernel(&p, input, 2e-6);
}

static void the_largest_floats_do_not_overflow(void **state) {
    problem p = {CLF_F32, {1, 100, 100, 1}, 10000, {0, 4, 4, 0}, CLF_BORDER_REFLECT};
    float *input = allocate(p.count * sizeof *input);
    for (size_t i = 0; i < p.count; i++)
        input[i] = i < p.count / 2 ? -FLT_MAX : FLT_MAX;
    check_every_kernel(&p, input, 2e-6 * FLT_MAX);
}

/* llvmpipe ends a work-item's loops silently after 65,535 iterations. It runs the plain kernels,
 * as every GPU does at this sigma. */
static void the_largest_sigma_is_right_along_each_axis(void **state) {
    problem tall = {CLF_F32, {1, 4100, 2, 1}, 8200, {0, CLF_MAX_SIGMA, 1, 0}, CLF_BORDER_MIRROR};
    problem wide = {CLF_F32, {1, 2, 4100, 1}, 8200, {0, 1, CLF_MAX_SIGMA, 0}, CLF_BORDER_NEAREST};
    float *input = random_floats(&(uint64_t){16}, tall.count);
    check_kernel(&tall, input, 1e-5, "");
    check_kernel(&wide, input, 1e-5, "");
    free(input);
}

static void any_one_axis_can_be_blurred(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    for (unsigned axis = 0; axis < 4; axis++) {
        problem p = {CLF_F32, {5, 6, 7, 300}, 63000, {0}, CLF_BORDER_WRAP};
        p.sigma[axis] = 2;
        float *input = random_floats(&(uint64_t){18}, p.count);
        void *output = solve(fleet, &p, (method){.tile = 2}, input);
        assert_matches_definition(&p, input, output, 2e-6);
        free(output);
        free(input);
    }
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_runs_match_unsplit),
        cmocka_unit_test(split_runs_match_unsplit_when_copied),
        cmocka_unit_test(gpu_kernel_matches_the_default),
        cmocka_unit_test(plain_kernels_match_the_default),
        cmocka_unit_test(narrow_vectors_match_the_default),
        cmocka_unit_test(nan_and_infinity_spread_only_as_far_as_the_window),
        cmocka_unit_test(the_largest_floats_do_not_overflow),
        cmocka_unit_test(the_largest_sigma_is_right_along_each_axis),
        cmocka_unit_test(any_one_axis_can_be_blurred),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
