/* The workload that runs an array expression. Each formula is a program, so there is only one:
 *
 *   detail = a - gaussian(a) * b
 *   mask = a < level
 *
 * `b` is an image, or a row that is broadcast. A job stores both results, or counts the mask. */
#include "images.h"
#include "library/answers.h"
#include "library/reference.h"
#include "workloads.h"

#include <math.h>

static const double sigma[] = {1, 1};

typedef struct {
    size_t shape[2], count;
    float *a, *b, level;
    bool is_broadcast;
    clf_expression *expression;
    unsigned detail, mask; /* Its nodes. */
} formula;

static void add_nodes(formula *f, const clf_array *a, const clf_array *b) {
    clf_error *error = NULL;
    clf_expression *e = f->expression = clf_expression_new(&error);
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_REFLECT, &error);
    assert_no_error(error);
    clf_chain_gaussian(chain, sigma);
    unsigned input = clf_expression_input(e, a);
    unsigned factors[] = {clf_expression_filter(e, input, chain, CLF_F32), 0};
    factors[1] = clf_expression_input(e, b);
    unsigned product = clf_expression_apply(e, CLF_FN_MULTIPLY, factors);
    f->detail = clf_expression_apply(e, CLF_FN_SUBTRACT, (unsigned[]){input, product});
    unsigned level = clf_expression_constant(e, CLF_F32, &f->level);
    f->mask = clf_expression_apply(e, CLF_FN_LESS, (unsigned[]){input, level});
    clf_chain_release(chain);
}

static void assert_results(const formula *f, const float *detail, const uint8_t *mask) {
    double *blurred = allocate(f->count * sizeof *blurred);
    for (size_t i = 0; i < f->count; i++)
        blurred[i] = f->a[i];
    reference_gaussian(blurred, 2, f->shape, sigma, CLF_BORDER_REFLECT);
    for (size_t i = 0; i < f->count; i++) {
        double expected = f->a[i] - blurred[i] * f->b[f->is_broadcast ? i % f->shape[1] : i];
        if (!(fabs(detail[i] - expected) < 1e-5) || mask[i] != (f->a[i] < f->level))
            fail_msg("element %zu of %zu x %zu is %g and %u, not %g and %u", i, f->shape[0],
                     f->shape[1], detail[i], mask[i], expected, f->a[i] < f->level);
    }
    free(blurred);
}

static bool store_results(clf_fleet *fleet, const formula *f, uint64_t *seed) {
    tape details = {.data = allocate(f->count * sizeof(float))},
         masks = {.data = allocate(f->count)};
    keeping detail_kept = pick_keeping(seed), mask_kept = pick_keeping(seed);
    clf_array *detail = make_output(fleet, detail_kept, CLF_F32, &details, f->shape);
    clf_array *mask = make_output(fleet, mask_kept, CLF_U8, &masks, f->shape);
    clf_expression_output(f->expression, f->detail, detail);
    clf_expression_output(f->expression, f->mask, mask);
    clf_error *error = NULL;
    clf_launch *launch = clf_expression_launch(f->expression, &error);
    assert_no_error(error);
    unsigned risks = detail_kept == RESIDENT || mask_kept == RESIDENT ? WRITES_RESIDENT : 0;
    clf_job *job = submit_and_maybe_cancel(launch, seed, &risks);
    clf_job_wait(job, &error);
    const float *found_detail = read_output(detail, detail_kept, &details, &error);
    const uint8_t *found_mask = read_output(mask, mask_kept, &masks, &error);
    if (!error)
        assert_results(f, found_detail, found_mask);
    clf_job_release(job);
    clf_array_release(mask);
    clf_array_release(detail);
    free(masks.data);
    free(details.data);
    return succeeded(error, risks);
}

static bool count_mask(const formula *f, uint64_t *seed) {
    clf_error *error = NULL;
    clf_launch *launch =
        clf_expression_summarize(f->expression, f->mask, CLF_STAT_SUM, CLF_SKIP_NOTHING, &error);
    assert_no_error(error);
    unsigned risks = RISKS_NOTHING;
    clf_job *job = submit_and_maybe_cancel(launch, seed, &risks);
    clf_summary *summary = clf_job_summary(job, &error);
    size_t expected = 0;
    for (size_t i = 0; i < f->count; i++)
        expected += f->a[i] < f->level;
    if (summary)
        assert_int_equal(whole_of(summary, CLF_STAT_SUM), expected);
    clf_summary_release(summary);
    clf_job_release(job);
    return succeeded(error, risks);
}

bool run_expression(clf_fleet *fleet, uint64_t *seed) {
    formula f = {.is_broadcast = pick(seed, 0, 1)};
    pick_shape(seed, f.shape);
    f.count = f.shape[0] * f.shape[1];
    f.level = (float)pick(seed, 1, 99) / 100;
    f.a = random_floats(seed, f.count);
    f.b = random_floats(seed, f.count);
    tape first = {.data = (char *)f.a}, second = {.data = (char *)f.b};
    clf_array *a = make_input(fleet, seed, CLF_F32, &first, f.shape);
    clf_array *b = f.is_broadcast ? clf_array_wrap(fleet, f.b, CLF_F32, 1, &f.shape[1], NULL)
                                  : make_input(fleet, seed, CLF_F32, &second, f.shape);
    add_nodes(&f, a, b);
    bool is_clean = pick(seed, 0, 2) ? store_results(fleet, &f, seed) : count_mask(&f, seed);
    assert_false(first.overlapped || second.overlapped || first.jumps || second.jumps);
    clf_expression_release(f.expression);
    clf_array_release(b);
    clf_array_release(a);
    free(f.b);
    free(f.a);
    return is_clean;
}
