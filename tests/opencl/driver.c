#include "driver.h"

#include "../../opencl/fleet.h"
#include "device/drivers.h"
#include "kernels.cl.h"

static driver open_device(cl_device_id device, context_callback *callback) {
    driver d = {.cl = clf_dispatch_of(device), .device = device};
    cl_int status = CL_SUCCESS;
    d.context = d.cl->clCreateContext(NULL, 1, &device, callback, NULL, &status);
    assert_ok(status);
    return d;
}

driver open_platform(context_callback *callback) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    assert_ok(clIcdGetPlatformIDsKHR(1, &platform, NULL));
    assert_ok(
        clf_dispatch_of(platform)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    return open_device(device, callback);
}

driver open_reference(void) {
    const clf_platform_fleet *opened = clf_platform_open();
    assert_non_null(opened);
    const clf_device *device = opened->fleet->devices;
    while (device->traits.kind != CLF_DEVICE_CPU || device->identity.emulated)
        assert_true(++device < opened->fleet->devices + opened->fleet->device_count);
    return open_device(device->id, NULL);
}

cl_program build_source(const driver *d, const char *source) {
    cl_int status = CL_SUCCESS;
    cl_program built = d->cl->clCreateProgramWithSource(d->context, 1, &source, NULL, &status);
    assert_ok(status);
    if (d->cl->clBuildProgram(built, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS) {
        char log[4096] = "";
        d->cl->clGetProgramBuildInfo(built, d->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail_msg("the build failed: %s", log);
    }
    return built;
}

cl_program build_kernels(const driver *d) {
    return build_source(d, kernels_source);
}

cl_kernel make_kernel(const driver *d, cl_program built, const char *name) {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = d->cl->clCreateKernel(built, name, &status);
    assert_ok(status);
    return kernel;
}

cl_command_queue make_queue(const driver *d, cl_command_queue_properties properties) {
    cl_int status = CL_SUCCESS;
    cl_command_queue queue =
        d->cl->clCreateCommandQueue(d->context, d->device, properties, &status);
    assert_ok(status);
    return queue;
}

cl_mem make_buffer(const driver *d, cl_mem_flags flags, size_t bytes, void *host) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = d->cl->clCreateBuffer(d->context, flags, bytes, host, &status);
    assert_ok(status);
    return buffer;
}

cl_event make_user_event(const driver *d) {
    cl_int status = CL_SUCCESS;
    cl_event event = d->cl->clCreateUserEvent(d->context, &status);
    assert_ok(status);
    return event;
}

void set_arguments(const driver *d, cl_kernel kernel, const cl_mem *buffers, cl_uint n, cl_uint k) {
    cl_uint next = 0;
    for (; buffers[next]; next++)
        assert_ok(d->cl->clSetKernelArg(kernel, next, sizeof(cl_mem), &buffers[next]));
    assert_ok(d->cl->clSetKernelArg(kernel, next, sizeof n, &n));
    assert_ok(d->cl->clSetKernelArg(kernel, next + 1, sizeof k, &k));
}

cl_event launch_after(const driver *d, cl_command_queue queue, cl_kernel kernel, size_t items,
                      cl_event first) {
    cl_event event = NULL;
    assert_ok(d->cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, first != NULL,
                                            first ? &first : NULL, &event));
    return event;
}

void launch(const driver *d, cl_command_queue queue, cl_kernel kernel, size_t items) {
    assert_ok(d->cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

cl_uint *read_numbers(const driver *d, cl_command_queue queue, cl_mem buffer, size_t count) {
    cl_uint *numbers = malloc(count * sizeof *numbers);
    assert_non_null(numbers);
    assert_ok(d->cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *numbers,
                                         numbers, 0, NULL, NULL));
    return numbers;
}

cl_mem make_zeros(const driver *d, size_t count) {
    cl_uint *zeros = calloc(count, sizeof *zeros);
    cl_mem buffer = make_buffer(d, CL_MEM_COPY_HOST_PTR, count * sizeof *zeros, zeros);
    free(zeros);
    return buffer;
}

void assert_multiples(const driver *d, cl_command_queue queue, cl_mem buffer, size_t count,
                      cl_uint factor) {
    cl_uint *numbers = read_numbers(d, queue, buffer, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(numbers[i], (cl_uint)i * factor);
    free(numbers);
}

cl_int state_of(const driver *d, cl_event event) {
    cl_int state = CL_QUEUED;
    cl_int status =
        d->cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return status ? status : state;
}
