/* A kernel run as a one-device program would run it: write, launch, read. All that such a program
 * would make once is made beforehand. The functions return an OpenCL status, or 0. */
#include <CL/cl.h>
#include <stdlib.h>

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffers[2]; /* The input, and the output. */
    size_t bytes[2];
} plain;

plain *plain_open(cl_device_id device, const char *source);
void plain_close(plain *p);
int plain_buffer(plain *p, unsigned parameter, unsigned is_output, size_t bytes, void *data);
int plain_value(const plain *p, unsigned parameter, size_t bytes, const void *value);
int plain_run(const plain *p, unsigned dimensions, const size_t *global, const size_t *local,
              const void *input, void *output);

plain *plain_open(cl_device_id device, const char *source) {
    plain *p = calloc(1, sizeof *p);
    if (!p)
        return NULL;
    p->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    p->queue = clCreateCommandQueue(p->context, device, 0, NULL);
    p->program = clCreateProgramWithSource(p->context, 1, &source, NULL, NULL);
    if (!clBuildProgram(p->program, 1, &device, "", NULL, NULL) &&
        !clCreateKernelsInProgram(p->program, 1, &p->kernel, NULL))
        return p;
    plain_close(p);
    return NULL;
}

void plain_close(plain *p) {
    clReleaseMemObject(p->buffers[0]);
    clReleaseMemObject(p->buffers[1]);
    clReleaseKernel(p->kernel);
    clReleaseProgram(p->program);
    clReleaseCommandQueue(p->queue);
    clReleaseContext(p->context);
    free(p);
}

int plain_buffer(plain *p, unsigned parameter, unsigned is_output, size_t bytes, void *data) {
    cl_int status;
    clReleaseMemObject(p->buffers[is_output]);
    p->buffers[is_output] = clCreateBuffer(p->context, CL_MEM_COPY_HOST_PTR, bytes, data, &status);
    p->bytes[is_output] = bytes;
    return status ? status : plain_value(p, parameter, sizeof(cl_mem), &p->buffers[is_output]);
}

int plain_value(const plain *p, unsigned parameter, size_t bytes, const void *value) {
    return clSetKernelArg(p->kernel, parameter, bytes, value);
}

/* `local`, `input` and `output` may be NULL. */
int plain_run(const plain *p, unsigned dimensions, const size_t *global, const size_t *local,
              const void *input, void *output) {
    cl_int status = CL_SUCCESS;
    if (input)
        status |= clEnqueueWriteBuffer(p->queue, p->buffers[0], CL_FALSE, 0, p->bytes[0], input, 0,
                                       NULL, NULL);
    status |=
        clEnqueueNDRangeKernel(p->queue, p->kernel, dimensions, NULL, global, local, 0, NULL, NULL);
    if (output)
        status |= clEnqueueReadBuffer(p->queue, p->buffers[1], CL_FALSE, 0, p->bytes[1], output, 0,
                                      NULL, NULL);
    return status | clFinish(p->queue);
}
