/* Finds the minimum of a function over a 512 x 512 grid. The values stay on the devices that work
 * them out, and only the answer comes back. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>

static const size_t side = 512;

int main(void) {
    const double step = 4.0 / (double)side;
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *kernel = clf_kernel_from_file(fleet, "examples/minimum.cl", NULL, NULL, &error);
    clf_array *values = clf_array_resident(fleet, CLF_F32, 2, (size_t[]){side, side}, &error);

    clf_launch *evaluate = clf_launch_new(kernel, 2, (size_t[]){side, side}, &error);
    clf_launch_out(evaluate, "values", values);
    clf_launch_number(evaluate, "step", step);
    clf_launch *search =
        clf_summarize(values, CLF_STAT_MIN | CLF_STAT_ARGMIN, CLF_SKIP_NOTHING, &error);

    /* The search reads what the kernel writes, so it waits for that by itself. */
    clf_job_release(clf_submit(evaluate, &error));
    clf_job *job = clf_submit(search, &error);
    clf_summary *summary = clf_job_summary(job, &error);
    float least;
    uint64_t index;
    bool ok = clf_summary_get(summary, CLF_STAT_MIN, CLF_F32, &least, &error) &&
              clf_summary_get(summary, CLF_STAT_ARGMIN, CLF_U64, &index, &error) && !error;
    if (ok) {
        size_t row = index / side, column = index % side;
        double bytes = 0;
        for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
            bytes += clf_job_usage(job, i, CLF_USAGE_BYTES_OUT);
        printf("minimum: %g\nx: %g\ny: %g\nbytes from devices: %.0f\n", least,
               -2 + step * (double)column, -2 + step * (double)row, bytes);
    } else {
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    }
    clf_error_release(error);
    clf_summary_release(summary);
    clf_job_release(job);
    clf_launch_release(search);
    clf_launch_release(evaluate);
    clf_array_release(values);
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return !ok;
}
