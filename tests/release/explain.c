/* Prints what the analysis finds of a small kernel, or why it could not be run. */
#include <clfleet/clfleet.h>

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static const char source[] = "kernel void k(global int *p) { p[get_global_id(0)] = 1; }";
    const size_t items = (size_t)1 << 20;
    clf_error *error = NULL;
    clf_fleet *fleet = clf_fleet_open(NULL, &error);
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, &error);
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, &items, &error);
    clf_launch *launch = clf_launch_new(kernel, 1, &items, &error);
    clf_launch_out(launch, "p", array);
    char *text = clf_launch_explain(launch, &error);
    puts(text ? text : clf_error_message(error));
    free(text);
    return error != NULL;
}
