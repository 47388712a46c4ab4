/* The workloads that run filters, reductions and matrix products. */
#include "images.h"
#include "library/answers.h"
#include "library/products.h"
#include "library/reference.h"
#include "workloads.h"

#include <math.h>

static const double sigmas[][2] = {{1, 1}, {0.5, 1.5}};

static clf_launch *launch_filters(const clf_array *src, clf_array *dst) {
    clf_error *error = NULL;
    clf_chain *chain = clf_chain_new(2, CLF_BORDER_WRAP, &error);
    for (size_t i = 0; i < COUNT(sigmas); i++)
        clf_chain_gaussian(chain, sigmas[i]);
    clf_chain_gain(chain, 2, 1);
    clf_launch *launch = clf_chain_launch(chain, src, dst, &error);
    assert_no_error(error);
    clf_chain_release(chain);
    return launch;
}

static void assert_filtered(const float *found, const float *pixels, const size_t *shape) {
    size_t count = shape[0] * shape[1];
    double *blurred = allocate(count * sizeof *blurred);
    for (size_t i = 0; i < count; i++)
        blurred[i] = pixels[i];
    for (size_t i = 0; i < COUNT(sigmas); i++)
        reference_gaussian(blurred, 2, shape, sigmas[i], CLF_BORDER_WRAP);
    for (size_t i = 0; i < count; i++)
        if (!(fabs(found[i] - (2 * blurred[i] + 1)) < 1e-5))
            fail_msg("pixel %zu of %zu x %zu is %g, not %g", i, shape[0], shape[1], found[i],
                     2 * blurred[i] + 1);
    free(blurred);
}

bool run_filters(clf_fleet *fleet, uint64_t *seed) {
    size_t shape[2];
    pick_shape(seed, shape);
    float *pixels = random_floats(seed, shape[0] * shape[1]);
    float *result = allocate(shape[0] * shape[1] * sizeof *result);
    tape from = {.data = (char *)pixels}, to = {.data = (char *)result};
    keeping kept = pick_keeping(seed);
    unsigned risks = kept == RESIDENT ? WRITES_RESIDENT : RISKS_NOTHING;
    if (kept == STREAMED && !pick(seed, 0, 7)) {
        to.fail_at = pick(seed, 1, shape[0] - 1);
        risks |= BREAKS_STREAM;
    }
    clf_array *src = make_input(fleet, seed, CLF_F32, &from, shape);
    clf_array *dst = make_output(fleet, kept, CLF_F32, &to, shape);
    clf_job *job = submit_and_maybe_cancel(launch_filters(src, dst), seed, &risks);
    clf_error *error = NULL;
    bool ok = clf_job_wait(job, &error);
    const float *found = kept == STREAMED ? result : clf_array_read(dst, &error);
    assert_false(from.overlapped || to.overlapped || to.jumps);
    assert_false(ok ? to.fail_at : kept != STREAMED && found);
    if (!error)
        assert_filtered(found, pixels, shape);
    clf_job_release(job);
    clf_array_release(dst);
    clf_array_release(src);
    free(result);
    free(pixels);
    return succeeded(error, risks);
}

bool run_reductions(clf_fleet *fleet, uint64_t *seed) {
    size_t shape[] = {pick(seed, 1, pick(seed, 0, 7) ? 100 : 1000), 0};
    shape[1] = pick(seed, 1, 200);
    float *values = random_floats(seed, shape[0] * shape[1]);
    tape from = {.data = (char *)values};
    clf_array *src = make_input(fleet, seed, CLF_F32, &from, shape);
    clf_error *error = NULL;
    answers found = try_answers(fleet, src, pick(seed, 0, 1) ? pick(seed, 1, 8) : 0, &error);
    if (!error)
        assert_answers(&found, values, shape[0] * shape[1]);
    clf_array_release(src);
    free(values);
    return succeeded(error, RISKS_NOTHING);
}

/* Each kind of call has programs of its own, so there are few. The last has to go in panels. */
bool run_matrix_product(clf_fleet *fleet, uint64_t *seed) {
    static const product calls[] = {
        {CLF_F32, .m = 90, .n = 100, .k = 70, .alpha = 1},
        {CLF_F32, .m = 90, .n = 100, .k = 70, .alpha = 2, .beta = 1, .gaps = {1, 2, 3}},
        {CLF_F32, .m = 12, .n = 40, .k = 4000, .alpha = 1},
    };
    product call = PICK_FROM(seed, calls);
    manner how = {.tile = pick(seed, 0, 1) ? call.m / pick(seed, 2, 4) : 0};
    for (size_t i = 0; i < COUNT(how.keepings); i++)
        how.keepings[i] = pick_keeping(seed);
    fill_product(&call, seed);
    clf_error *error = NULL;
    char *result = try_product(fleet, &call, how, &error);
    if (!error)
        assert_product(&call, result);
    free(result);
    clear_product(&call);
    return succeeded(error, how.keepings[2] == RESIDENT ? WRITES_RESIDENT : RISKS_NOTHING);
}
