/* Draws the Mandelbrot set as a PGM picture on standard output. Rows are written as they are
 * finished, so the picture is never in memory. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>

static const size_t width = 3000, height = 2400;

static bool write_rows(void *file, size_t first, size_t count, const void *rows) {
    if (first == 0)
        fprintf(file, "P5 %zu %zu 255\n", width, height);
    return fwrite(rows, width, count, file) == count;
}

int main(void) {
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *kernel = clf_kernel_from_file(fleet, "examples/mandelbrot.cl", NULL, NULL, &error);
    clf_array *picture = clf_array_to_writer(fleet, write_rows, stdout, 1, CLF_U8, 2,
                                             (size_t[]){height, width}, &error);

    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){width, height}, &error);
    clf_launch_out(launch, "shades", picture);
    clf_launch_value(launch, "corner", CLF_F32, 2, (float[]){-2.2F, -1.2F});
    clf_launch_number(launch, "step", 3.0 / (double)width);
    clf_launch_number(launch, "limit", 100);
    clf_job *job = clf_submit(launch, &error);

    bool ok = clf_job_wait(job, &error);
    if (!ok)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    for (unsigned i = 0; ok && i < clf_fleet_device_count(fleet); i++)
        fprintf(stderr, "%s: %.0f rows\n", clf_device_name(clf_fleet_device(fleet, i)),
                clf_job_usage(job, i, CLF_USAGE_STEPS));
    clf_error_release(error);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(picture);
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return !ok || fflush(stdout) != 0;
}
