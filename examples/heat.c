/* Diffuses heat for 1,000 steps. The plate stays on the devices, which exchange only the rows where
 * their parts meet. With the argument "static", the parts stay as they are even if one device slows
 * down. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>
#include <string.h>

#define SIDE ((size_t)2048)
#define STEPS 1000

static clf_launch *make_step(clf_kernel *kernel, clf_array *now, clf_array *next,
                             clf_error **error) {
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){SIDE, SIDE}, error);
    clf_launch_in(launch, "now", now);
    clf_launch_out(launch, "next", next);
    return launch;
}

static double bytes_moved(const clf_fleet *fleet, const clf_job *job) {
    double bytes = 0;
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
        bytes +=
            clf_job_usage(job, i, CLF_USAGE_BYTES_IN) + clf_job_usage(job, i, CLF_USAGE_BYTES_OUT);
    return bytes;
}

int main(int argc, char **argv) {
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    if (argc > 1 && strcmp(argv[1], "static") == 0)
        clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    clf_kernel *kernel = clf_kernel_from_file(fleet, "examples/heat.cl", NULL, NULL, &error);
    clf_array *even = clf_array_resident(fleet, CLF_F32, 2, (size_t[]){SIDE, SIDE}, &error);
    clf_array *odd = clf_array_like(even, &error);
    float *plate = clf_array_write(even, &error);
    for (size_t y = SIDE / 2 - 32; plate && y < SIDE / 2 + 16; y++)
        for (size_t x = SIDE / 2 - 24; x < SIDE / 2 + 24; x++)
            plate[y * SIDE + x] = 100;

    /* Nothing waits between steps: each job is ordered by the arrays that it reads and writes. */
    clf_launch *steps[] = {make_step(kernel, even, odd, &error),
                           make_step(kernel, odd, even, &error)};
    clf_job *jobs[STEPS];
    for (int i = 0; i < STEPS; i++)
        jobs[i] = clf_submit(steps[i % 2], &error);
    const float *heat = clf_array_read(even, &error);

    double later = 0;
    for (int i = 1; i < STEPS; i++)
        later += bytes_moved(fleet, jobs[i]);
    int status = error != NULL;
    if (error) {
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    } else {
        for (size_t y = SIDE / 2 - 64; y <= SIDE / 2 + 64; y += 32)
            printf("row %zu: %.4f\n", y, heat[y * SIDE + SIDE / 2]);
        printf("bytes moved by the first step: %.0f\n", bytes_moved(fleet, jobs[0]));
        printf("bytes moved by the others: %.0f\n", later);
    }
    clf_error_release(error);
    for (int i = 0; i < STEPS; i++)
        clf_job_release(jobs[i]);
    clf_launch_release(steps[0]);
    clf_launch_release(steps[1]);
    clf_array_release(odd);
    clf_array_release(even);
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return status;
}
