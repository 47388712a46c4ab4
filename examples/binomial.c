/* Prices options on every device, one to a work-group. Run it from the top of the project. */
#include <clfleet/clfleet.h>
#include <stdio.h>

enum {
    OPTIONS = 4096,
    LEAVES = 255
};

int main(void) {
    static float options[OPTIONS][4], prices[OPTIONS];
    for (int i = 0; i < OPTIONS; i++) {
        options[i][0] = 100;
        options[i][1] = 80 + 40 * (float)i / OPTIONS;
        options[i][2] = 1;
        options[i][3] = 0.25F;
    }

    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *kernel = clf_kernel_from_file(fleet, "examples/binomial.cl", NULL, NULL, &error);
    clf_array *in = clf_array_wrap(fleet, options, CLF_F32, 2, (size_t[]){OPTIONS, 4}, &error);
    clf_array *out = clf_array_wrap(fleet, prices, CLF_F32, 1, (size_t[]){OPTIONS}, &error);

    clf_launch *launch = clf_launch_new(kernel, 1, (size_t[]){(size_t)OPTIONS * LEAVES}, &error);
    clf_launch_local(launch, (size_t[]){LEAVES});
    clf_launch_in(launch, "options", in);
    clf_launch_out(launch, "prices", out);
    clf_launch_number(launch, "rate", 0.03);
    clf_launch_local_memory(launch, "values", LEAVES * sizeof(float));
    clf_job *job = clf_submit(launch, &error);

    bool ok = clf_job_wait(job, &error);
    if (!ok)
        fprintf(stderr, "%s%s\n", clf_error_log(error), clf_error_message(error));
    for (int i = 0; ok && i < OPTIONS; i += OPTIONS / 8)
        printf("strike %.2f: %.3f\n", options[i][1], prices[i]);
    clf_error_release(error);
    clf_job_release(job);
    clf_launch_release(launch);
    clf_array_release(out);
    clf_array_release(in);
    clf_kernel_release(kernel);
    clf_fleet_release(fleet);
    return !ok;
}
