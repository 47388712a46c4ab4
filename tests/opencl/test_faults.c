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

static cl_mem make_image(const driver *d) {
    return d->cl->clCreateImage(d->context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, .image_height = 1}, NULL,
                                NULL);
}

/* These two start with clFinish, after which a queue forgets its failures. */
static cl_int write_pixels(const driver *d, cl_command_queue queue, cl_mem image, size_t width) {
    static const cl_uint pixels[2];
    d->cl->clFinish(queue);
    return d->cl->clEnqueueWriteImage(queue, image, CL_TRUE, (size_t[3]){0},
                                      (size_t[]){width, 1, 1}, 0, 0, pixels, 0, NULL, NULL);
}

static cl_int read_pixels(const driver *d, cl_command_queue queue, cl_mem image) {
    cl_uint pixels[2];
    d->cl->clFinish(queue);
    return d->cl->clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){2, 1, 1}, 0,
                                     0, pixels, 0, NULL, NULL);
}

static void an_image_stays_failed_until_all_of_it_is_written(void **state) {
    driver d = open_platform(NULL);
    cl_command_queue queue = make_queue(&d, 0);
    cl_program kernels = build_kernels(&d);
    cl_kernel to_image = make_kernel(&d, kernels, "to_image");
    cl_mem in = make_zeros(&d, 1);
    cl_mem image = make_image(&d);
    assert_ok(write_pixels(&d, queue, image, 1));
    faults_set("clEnqueueWriteImage");
    assert_true(write_pixels(&d, queue, image, 2) < 0);
    faults_set("");
    write_pixels(&d, queue, image, 1);
    assert_true(read_pixels(&d, queue, image) < 0);
    set_arguments(&d, to_image, (cl_mem[]){image, in, NULL}, 1, 1);
    launch(&d, queue, to_image, 1);
    assert_true(read_pixels(&d, queue, image) < 0);
    assert_ok(write_pixels(&d, queue, image, 2));
    assert_ok(read_pixels(&d, queue, image));
    assert_false(d.cl->clReleaseMemObject(image) || d.cl->clReleaseMemObject(in) ||
                 d.cl->clReleaseKernel(to_image) || d.cl->clReleaseProgram(kernels) ||
                 d.cl->clReleaseCommandQueue(queue) || d.cl->clReleaseContext(d.context));
}

static void a_read_that_fails_with_no_event_fails_the_next_command(void **state) {
    driver d = open_platform(NULL);
    cl_command_queue queue = make_queue(&d, 0);
    cl_mem buffer = make_zeros(&d, 1);
    cl_mem image = make_image(&d);
    cl_uint pixels[2], number = 0;
    faults_set("clEnqueueReadImage");
    assert_ok(d.cl->clEnqueueReadImage(queue, image, CL_FALSE, (size_t[3]){0}, (size_t[]){2, 1, 1},
                                       0, 0, pixels, 0, NULL, NULL));
    assert_true(d.cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0,
                                          NULL, NULL) < 0);
    faults_set("");
    assert_true(d.cl->clFinish(queue) < 0);
    assert_multiples(&d, queue, buffer, 1, 0);
    assert_false(d.cl->clReleaseMemObject(image) || d.cl->clReleaseMemObject(buffer) ||
                 d.cl->clReleaseCommandQueue(queue) || d.cl->clReleaseContext(d.context));
}

/* A launch of one work-item gives the buffer one home, and the write is too large to be express. */
static void a_write_that_its_card_fails_is_done_on_the_host(void **state) {
    const size_t count = 1 << 20;
    driver d = open_platform(NULL);
    cl_command_queue queue = make_queue(&d, 0);
    cl_program kernels = build_kernels(&d);
    cl_kernel in_place = make_kernel(&d, kernels, "in_place");
    cl_mem buffer = make_zeros(&d, count);
    cl_uint *numbers = malloc(count * sizeof *numbers);
    for (cl_uint i = 0; i < count; i++)
        numbers[i] = 3 * i;
    faults_pass_time(1000);
    set_arguments(&d, in_place, (cl_mem[]){buffer, NULL}, 1, 1);
    launch(&d, queue, in_place, 1);
    assert_ok(d.cl->clFinish(queue));
    faults_set("clEnqueueWriteBuffer");
    assert_ok(d.cl->clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *numbers,
                                         numbers, 0, NULL, NULL));
    assert_true(faults_read().fired > 0);
    faults_set("");
    assert_multiples(&d, queue, buffer, count, 3);
    free(numbers);
    assert_false(d.cl->clReleaseMemObject(buffer) || d.cl->clReleaseKernel(in_place) ||
                 d.cl->clReleaseProgram(kernels) || d.cl->clReleaseCommandQueue(queue) ||
                 d.cl->clReleaseContext(d.context));
}

int main(int argc, char **argv) {
    programs = argc > 1 ? strtoul(argv[1], NULL, 10) : programs;
    first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_are_exact_or_get_an_error),
        cmocka_unit_test(a_read_that_fails_with_no_event_fails_the_next_command),
        cmocka_unit_test(an_image_stays_failed_until_all_of_it_is_written),
        cmocka_unit_test(a_write_that_its_card_fails_is_done_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
