/* What a C program does in place of one call of the Python package. Each function returns its own
 * time in seconds, or -1 after a failure. The arrays are square, and of f32. */
#include "base/clock.h"

#include <clfleet/clfleet.h>

typedef double call(clf_fleet *fleet, clf_kernel *stencil, size_t side, float *in, float *out);
call call_gaussian, call_stencil, call_matmul, call_sum;

static clf_array *wrap(clf_fleet *fleet, float *data, size_t side) {
    return clf_array_wrap(fleet, data, CLF_F32, 2, (size_t[]){side, side}, NULL);
}

/* Runs the launch, and releases all. */
static double finish(double start, clf_launch *launch, clf_array *src, clf_array *dst) {
    clf_job *job = clf_submit(launch, NULL);
    bool ok = clf_job_wait(job, NULL);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    return ok ? clf_now() - start : -1;
}

double call_gaussian(clf_fleet *fleet, clf_kernel *stencil, size_t side, float *in, float *out) {
    (void)stencil;
    double start = clf_now();
    clf_array *src = wrap(fleet, in, side), *dst = wrap(fleet, out, side);
    return finish(start, clf_gaussian(src, dst, (double[]){2, 2}, CLF_BORDER_REFLECT, NULL), src,
                  dst);
}

double call_stencil(clf_fleet *fleet, clf_kernel *stencil, size_t side, float *in, float *out) {
    double start = clf_now();
    clf_array *src = wrap(fleet, in, side), *dst = wrap(fleet, out, side);
    clf_launch *launch = clf_launch_new(stencil, 2, (size_t[]){side, side}, NULL);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    return finish(start, launch, src, dst);
}

double call_matmul(clf_fleet *fleet, clf_kernel *stencil, size_t side, float *in, float *out) {
    (void)stencil;
    double start = clf_now();
    clf_array *src = wrap(fleet, in, side), *dst = wrap(fleet, out, side);
    return finish(start, clf_matmul(src, src, dst, NULL), src, dst);
}

double call_sum(clf_fleet *fleet, clf_kernel *stencil, size_t side, float *in, float *out) {
    (void)stencil;
    double start = clf_now();
    clf_array *src = wrap(fleet, in, side);
    clf_launch *launch = clf_summarize(src, CLF_STAT_SUM, CLF_SKIP_NOTHING, NULL);
    clf_job *job = clf_submit(launch, NULL);
    clf_summary *summary = clf_job_summary(job, NULL);
    bool ok = clf_summary_get(summary, CLF_STAT_SUM, CLF_F32, out, NULL);
    clf_summary_release(summary);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(src);
    return ok ? clf_now() - start : -1;
}
