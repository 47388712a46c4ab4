/* Random programs, while the engine's calls fail. Until a call or an event gives an error, each
 * observes what it does on the driver. Usage: test_faults [PROGRAMS [SEED]] */
#include "layer/faults.h"
#include "run.h"

#include <stdio.h>

static size_t programs = 100;
static uint64_t first_seed = 1;

static const char *const faults[] = {
    "clEnqueueNDRangeKernel",
    "clEnqueueNDRangeKernel late",
    "clEnqueueNDRangeKernel status=-4",
    "clEnqueueNDRangeKernel late then_dead",
    "clEnqueueWriteBuffer",
    "clEnqueueWriteBuffer late",
    "clEnqueueReadBuffer",
    "clEnqueueReadBuffer late",
    "clEnqueueReadBuffer then_dead",
    "clEnqueueWriteBufferRect",
    "clEnqueueReadBufferRect",
    "clEnqueueCopyBuffer",
    "clEnqueueFillBuffer",
    "clEnqueueMarkerWithWaitList late",
    "clEnqueueReadImage",
    "clEnqueueCopyBufferToImage late",
    "clSetKernelArg",
    "clCreateSubBuffer",
    "clCreateBuffer",
    "clCreateBuffer status=-4",
    "clCreateKernel",
    "clFlush",
    "clFinish",
    "clWaitForEvents",
    "clGetEventInfo",
};

static void programs_are_exact_or_get_an_error(void **state) {
    runner platform = platform_runner(), reference = reference_runner();
    size_t fired = 0, reported = 0;
    for (uint64_t number = first_seed; number < first_seed + programs; number++) {
        uint64_t seed = number * 977;
        const char *fault = PICK_FROM(&seed, faults);
        const char *how_often = pick(&seed, 0, 3) ? "at" : "from";
        char rule[128];
        snprintf(rule, sizeof rule, "%s %s=%zu", fault, how_often, pick(&seed, 1, 20));
        faults_set(rule);
        cl_int error = CL_SUCCESS;
        bool agree = programs_agree(&reference, &platform, number, &error);
        if (!agree || (error && !faults_read().fired))
            fail_msg("program %zu, with %s: status %d", (size_t)number, rule, error);
        fired += faults_read().fired > 0;
        reported += error != CL_SUCCESS;
        faults_set("");
        /* A device that has failed is a last resort for some time. */
        faults_pass_time(1000);
    }
    print_message("%zu programs met a fault, and %zu of them an error\n", fired, reported);
    assert_true(2 * fired > programs);
    assert_in_range(reported, 1, fired - 1);
    close_runner(&platform);
    close_runner(&reference);
}

int main(int argc, char **argv) {
    programs = argc > 1 ? strtoul(argv[1], NULL, 10) : programs;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {cmocka_unit_test(programs_are_exact_or_get_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
