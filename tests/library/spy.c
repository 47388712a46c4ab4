#include "spy.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdbool.h>

/* The linker's --wrap option gives these their names. */
#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
WRAP(clBuildProgram);
WRAP(clCreateBuffer);
WRAP(clCreateProgramWithSource);
WRAP(clEnqueueNDRangeKernel);
WRAP(clEnqueueReadBuffer);
WRAP(clEnqueueWriteBuffer);
WRAP(clReleaseMemObject);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the two below. */
static spy_record record;
static size_t failing;

void spy_reset(size_t failing_call) {
    pthread_mutex_lock(&lock);
    record.buffers_made = record.builds = record.sources = record.calls = 0;
    record.peak_bytes = record.bytes;
    failing = failing_call;
    pthread_mutex_unlock(&lock);
}

spy_record spy_read(void) {
    pthread_mutex_lock(&lock);
    spy_record copy = record;
    pthread_mutex_unlock(&lock);
    return copy;
}

static bool fails(void) {
    pthread_mutex_lock(&lock);
    bool now = ++record.calls == failing;
    pthread_mutex_unlock(&lock);
    return now;
}

static void count_buffer(cl_mem buffer, bool made) {
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (!(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)))
        clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    pthread_mutex_lock(&lock);
    record.buffers_made += made;
    record.buffers_alive = made ? record.buffers_alive + 1 : record.buffers_alive - 1;
    record.bytes = made ? record.bytes + bytes : record.bytes - bytes;
    record.peak_bytes = record.bytes > record.peak_bytes ? record.bytes : record.peak_bytes;
    pthread_mutex_unlock(&lock);
}

cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                             cl_int *status) {
    *status = CL_OUT_OF_RESOURCES;
    cl_mem buffer = fails() ? NULL : __real_clCreateBuffer(context, flags, size, host, status);
    if (buffer)
        count_buffer(buffer, true);
    return buffer;
}

cl_int __wrap_clReleaseMemObject(cl_mem buffer) {
    count_buffer(buffer, false);
    return __real_clReleaseMemObject(buffer);
}

static void tally(size_t *counter) {
    pthread_mutex_lock(&lock);
    ++*counter;
    pthread_mutex_unlock(&lock);
}

cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint number, const char **texts,
                                            const size_t *lengths, cl_int *status) {
    tally(&record.sources);
    return __real_clCreateProgramWithSource(context, number, texts, lengths, status);
}

/* The failing build is a real one, so that it has a log. */
cl_int __wrap_clBuildProgram(cl_program program, cl_uint number, const cl_device_id *devices,
                             const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                             void *user) {
    tally(&record.builds);
    return __real_clBuildProgram(program, number, devices,
                                 fails() ? "-DREAL=no_such_type" : options, notify, user);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint count, const cl_event *waits,
                                     cl_event *event) {
    return fails() ? CL_OUT_OF_RESOURCES
                   : __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                   count, waits, event);
}

cl_int __wrap_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                  size_t offset, size_t size, void *data, cl_uint count,
                                  const cl_event *waits, cl_event *event) {
    return fails() ? CL_OUT_OF_RESOURCES
                   : __real_clEnqueueReadBuffer(queue, buffer, blocks, offset, size, data, count,
                                                waits, event);
}

cl_int __wrap_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                   size_t offset, size_t size, const void *data, cl_uint count,
                                   const cl_event *waits, cl_event *event) {
    return fails() ? CL_OUT_OF_RESOURCES
                   : __real_clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, data, count,
                                                 waits, event);
}
