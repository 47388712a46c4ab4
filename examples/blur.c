/* Blurs a point of light on every device, and prints each device's share. */
#include <clfleet/clfleet.h>
#include <stdio.h>

int main(void) {
    const size_t side = 4096, centre = side / 2 * side + side / 2;
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_array *src = clf_array_new(fleet, CLF_F32, 2, (size_t[]){side, side}, &error);
    clf_array *dst = clf_array_like(src, &error);
    float *pixels = clf_array_write(src, &error);
    if (pixels)
        pixels[centre] = 1;

    clf_launch *launch = clf_gaussian(src, dst, (double[]){4, 4}, CLF_BORDER_REFLECT, &error);
    clf_job *job = clf_submit(launch, &error);
    const float *blurred = clf_array_read(dst, &error); /* Waits for the job. */

    if (error) {
        fprintf(stderr, "%s\n", clf_error_message(error));
    } else {
        printf("peak: %.5f\n", blurred[centre]);
        for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
            printf("%s: %.0f rows\n", clf_device_name(clf_fleet_device(fleet, i)),
                   clf_job_usage(job, i, CLF_USAGE_STEPS));
    }
    int status = error != NULL;
    clf_error_release(error);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
    return status;
}
