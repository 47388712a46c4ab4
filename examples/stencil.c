/* Sharpens a large image on every device. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>

int main(void) {
    const size_t width = 12000, height = 9000, centre = height / 2 * width + width / 2;
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *kernel = clf_kernel_from_file(fleet, "examples/stencil.cl", NULL, NULL, &error);
    clf_array *src = clf_array_new(fleet, CLF_F32, 2, (size_t[]){height, width}, &error);
    clf_array *dst = clf_array_like(src, &error);
    float *pixels = clf_array_write(src, &error);
    if (pixels)
        pixels[centre] = 8;

    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){width, height}, &error);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_job_release(clf_submit(launch, &error));
    const float *sharp = clf_array_read(dst, &error); /* Waits for the job. */

    int status = error != NULL;
    if (error)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    else
        printf("%g %g %g\n", sharp[centre - width], sharp[centre], sharp[centre + width]);
    clf_error_release(error);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return status;
}
