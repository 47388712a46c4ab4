#include "spy.h"

#include <CL/cl.h>
#include <pthread.h>

/* The linker's --wrap option gives these their names. */
#define WRAP(function) __typeof__(function) __real_##function, __wrap_##function
WRAP(clBuildProgram);
WRAP(clCreateBuffer);
WRAP(clCreateProgramWithSource);
WRAP(clReleaseMemObject);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the record. */
static spy_record record;
static _Atomic bool spoils;

void spy_reset(bool spoils_builds) {
    pthread_mutex_lock(&lock);
    record.buffers_made = record.allocations = record.builds = record.sources = 0;
    record.peak_bytes = record.bytes;
    spoils = spoils_builds;
    pthread_mutex_unlock(&lock);
}

spy_record spy_read(void) {
    pthread_mutex_lock(&lock);
    spy_record copy = record;
    pthread_mutex_unlock(&lock);
    return copy;
}

static void count_buffer(cl_mem buffer, bool made) {
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (!(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)))
        clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    pthread_mutex_lock(&lock);
    record.buffers_made += made;
    record.allocations += made && !(flags & CL_MEM_USE_HOST_PTR);
    record.buffers_alive = made ? record.buffers_alive + 1 : record.buffers_alive - 1;
    record.bytes = made ? record.bytes + bytes : record.bytes - bytes;
    record.peak_bytes = record.bytes > record.peak_bytes ? record.bytes : record.peak_bytes;
    pthread_mutex_unlock(&lock);
}

cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                             cl_int *status) {
    cl_mem buffer = __real_clCreateBuffer(context, flags, size, host, status);
    if (buffer)
        count_buffer(buffer, true);
    return buffer;
}

cl_int __wrap_clReleaseMemObject(cl_mem buffer) {
    count_buffer(buffer, false);
    return __real_clReleaseMemObject(buffer);
}

static void accumulator(size_t *counter) {
    pthread_mutex_lock(&lock);
    ++*counter;
    pthread_mutex_unlock(&lock);
}

cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint number, const char **texts,
                                            const size_t *lengths, cl_int *status) {
    accumulator(&record.sources);
    return __real_clCreateProgramWithSource(context, number, texts, lengths, status);
}

/* The failing build is a real one, so that it has a log. */
cl_int __wrap_clBuildProgram(cl_program program, cl_uint number, const cl_device_id *devices,
                             const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                             void *user) {
    accumulator(&record.builds);
    return __real_clBuildProgram(program, number, devices, spoils ? "-DREAL=no_such_type" : options,
                                 notify, user);
}
