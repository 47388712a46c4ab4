/* An ordinary OpenCL program, written for one device. It knows nothing of clfleet, and is here to
 * be run under `clfleet exec`. It diffuses heat over a plate, and then lists the cells that are
 * still hot. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE ((size_t)2048)
#define SPOT ((size_t)16)
#define STEPS 20
#define MOST_HOT 1024

static const char *source =
    "kernel void diffuse(global const float *now, global float *next) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);\n"
    "    int here = y * side, above = max(y - 1, 0) * side, below = min(y + 1, side - 1) * side;\n"
    "    next[here + x] = 0.2f * (now[here + x] + now[above + x] + now[below + x] +\n"
    "                             now[here + max(x - 1, 0)] + now[here + min(x + 1, side - 1)]);\n"
    "}\n"
    "kernel void list_hot(global const float *plate, global int *count, global int *cells,\n"
    "                     int most) {\n"
    "    int cell = get_global_id(0), place = plate[cell] > 50 ? atomic_inc(count) : most;\n"
    "    if (place < most)\n"
    "        cells[place] = cell;\n"
    "}\n";

static cl_int status;

static void check(cl_int result, const char *action) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: OpenCL error %d\n", action, result);
        exit(1);
    }
}

static cl_mem make_buffer(cl_context context, size_t bytes, void *data) {
    cl_mem buffer = clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, data, &status);
    check(status, "make a buffer");
    return buffer;
}

/* Leaves the result in the first buffer. */
static void diffuse(cl_command_queue queue, cl_program program, cl_mem plates[2]) {
    cl_kernel kernel = clCreateKernel(program, "diffuse", &status);
    check(status, "make a kernel");
    for (int step = 0; step < STEPS; step++) {
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &plates[step % 2]);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &plates[1 - step % 2]);
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE}, NULL, 0, NULL,
                                     NULL),
              "diffuse");
    }
    float middle;
    check(clEnqueueReadBuffer(queue, plates[0], CL_TRUE, (SIDE + 1) * SIDE / 2 * sizeof middle,
                              sizeof middle, &middle, 0, NULL, NULL),
          "diffuse");
    printf("the middle is at %.1f degrees\n", middle);
    fflush(stdout);
    clReleaseKernel(kernel);
}

static void list_hot(cl_context context, cl_command_queue queue, cl_program program, cl_mem plate) {
    cl_int count = 0, most = MOST_HOT;
    cl_mem buffers[] = {plate, make_buffer(context, sizeof count, &count),
                        make_buffer(context, MOST_HOT * sizeof(cl_int), NULL)};
    cl_kernel kernel = clCreateKernel(program, "list_hot", &status);
    check(status, "make a kernel");
    for (cl_uint i = 0; i < 3; i++)
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    clSetKernelArg(kernel, 3, sizeof most, &most);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){SIDE * SIDE}, NULL, 0, NULL,
                                 NULL),
          "list the hot cells");
    check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL),
          "list the hot cells");
    printf("%d cells are hot\n", count);
    clReleaseKernel(kernel);
    clReleaseMemObject(buffers[1]);
    clReleaseMemObject(buffers[2]);
}

/* The first device of the first platform that has one. */
static cl_device_id find_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    check(clGetPlatformIDs(16, platforms, &count), "find a platform");
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check(status, "find a device");
    return device;
}

int main(void) {
    cl_device_id device = find_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "make the program");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the program");

    static float start[SIDE][SIDE];
    for (size_t y = (SIDE - SPOT) / 2; y < (SIDE + SPOT) / 2; y++)
        for (size_t x = (SIDE - SPOT) / 2; x < (SIDE + SPOT) / 2; x++)
            start[y][x] = 100;
    cl_mem plates[] = {make_buffer(context, sizeof start, start),
                       make_buffer(context, sizeof start, NULL)};
    diffuse(queue, program, plates);
    list_hot(context, queue, program, plates[0]);

    clReleaseMemObject(plates[0]);
    clReleaseMemObject(plates[1]);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
