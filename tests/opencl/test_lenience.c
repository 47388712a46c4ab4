/* Programs that break the specification in ways that drivers let pass work on the platform too. */
#include "driver.h"
#include "usage.h"

static driver d;
static cl_command_queue queue;
static cl_program careless;

static const char source[] =
    "kernel void slope(global uint *out, global const uint *in, uint n, uint k) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = (in[i + 1] - in[i - 1]) * i;\n"
    "}\n"
    "kernel void spill(global uint *out, global const uint *in, uint n, uint k) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n) out[i] = in[i] * k;\n"
    "    else if (in[0] == 0) out[i] = 0;\n"
    "}\n"
    "kernel void gap(global uint *out, global const uint *a, global const uint *b, uint n,\n"
    "                uint k) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = (b[i] - a[i]) * i;\n"
    "}\n";

/* Returns 0, 1, 2 and so on, to be freed. */
static cl_uint *count_up(size_t count) {
    cl_uint *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (cl_uint)i;
    return numbers;
}

static cl_mem make_ramp(size_t count) {
    cl_uint *numbers = count_up(count);
    cl_mem buffer = make_buffer(&d, CL_MEM_COPY_HOST_PTR, count * sizeof *numbers, numbers);
    free(numbers);
    return buffer;
}

/* Releases the buffers, but for the first. */
static void run_once(const char *name, const cl_mem *buffers, size_t items, cl_uint n, cl_uint k) {
    cl_kernel kernel = make_kernel(&d, careless, name);
    set_arguments(&d, kernel, buffers, n, k);
    assert_ok(
        d.cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){64}, 0, NULL, NULL));
    assert_ok(d.cl->clFinish(queue));
    assert_ok(d.cl->clReleaseKernel(kernel));
    while (*++buffers)
        assert_ok(d.cl->clReleaseMemObject(*buffers));
}

/* A buffer this large has pages of its own, and the next may not be mapped. */
static void a_stencil_may_read_just_outside_its_buffer(void **state) {
    const size_t count = 1 << 20;
    cl_mem out = make_zeros(&d, count);
    run_once("slope", (cl_mem[]){out, make_ramp(count), NULL}, count, 0, 0);
    assert_multiples(&d, queue, out, count - 1, 2);
    assert_ok(d.cl->clReleaseMemObject(out));
}

static void a_range_that_is_rounded_up_may_write_just_past_its_buffer(void **state) {
    const cl_uint count = 10000;
    size_t split = usage_so_far().split;
    cl_mem out = make_zeros(&d, count);
    run_once("spill", (cl_mem[]){out, make_ramp(count), NULL}, 10048, count, 3);
    assert_multiples(&d, queue, out, count, 3);
    assert_int_equal(usage_so_far().split - split, getenv("CLFLEET_SCHEDULE") != NULL);
    assert_ok(d.cl->clReleaseMemObject(out));
}

static void inputs_may_use_host_memory_that_overlaps(void **state) {
    const size_t count = 1024;
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
    cl_uint *numbers = count_up(count + 3);
    cl_mem out = make_zeros(&d, count);
    cl_mem a = make_buffer(&d, flags, count * sizeof *numbers, numbers);
    cl_mem b = make_buffer(&d, flags, count * sizeof *numbers, numbers + 3);
    run_once("gap", (cl_mem[]){out, a, b, NULL}, count, 0, 0);
    assert_multiples(&d, queue, out, count, 3);
    assert_ok(d.cl->clReleaseMemObject(out));
    free(numbers);
}

static void a_transfer_of_no_bytes_does_nothing(void **state) {
    cl_mem buffer = make_ramp(64);
    cl_uint number = 99;
    cl_event read = NULL;
    assert_ok(d.cl->clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 4, 0, &number, 0, NULL, NULL));
    assert_ok(d.cl->clEnqueueReadBuffer(queue, buffer, CL_FALSE, 4, 0, &number, 0, NULL, &read));
    assert_ok(d.cl->clWaitForEvents(1, &read));
    assert_int_equal(number, 99);
    assert_multiples(&d, queue, buffer, 64, 1);
    assert_ok(d.cl->clReleaseEvent(read));
    assert_ok(d.cl->clReleaseMemObject(buffer));
}

static int set_up(void **state) {
    d = open_platform(NULL);
    queue = make_queue(&d, 0);
    careless = build_source(&d, source);
    return 0;
}

static int tear_down(void **state) {
    return d.cl->clReleaseProgram(careless) || d.cl->clReleaseCommandQueue(queue) ||
           d.cl->clReleaseContext(d.context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_may_read_just_outside_its_buffer),
        cmocka_unit_test(a_range_that_is_rounded_up_may_write_just_past_its_buffer),
        cmocka_unit_test(inputs_may_use_host_memory_that_overlaps),
        cmocka_unit_test(a_transfer_of_no_bytes_does_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
