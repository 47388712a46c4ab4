/* The fault layer's stand-ins for every call that the library makes. */
#include "faults.h"

#include "base/clock.h"
#include "clock.h"
#include "rules.h"
#include "wraps.h"

#include <stdlib.h>
#include <string.h>

#define SPREAD(...) __VA_ARGS__

/* A call that only returns a status. `place` is that of its device, or -1. */
#define ASKS(name, place, parameters, arguments)                                                   \
    static cl_int name##_or_fail parameters {                                                      \
        cl_int status = rules_apply(#name, place, 0).status;                                       \
        return status ? status : layer_next->name arguments;                                       \
    }

#define MAKES(type, name, place, parameters, arguments)                                            \
    static type name##_or_fail(SPREAD parameters, cl_int *status) {                                \
        cl_int failure = rules_apply(#name, place, 0).status;                                      \
        if (failure && status)                                                                     \
            *status = failure;                                                                     \
        type made = failure ? NULL : layer_next->name(SPREAD arguments, status);                   \
        rules_made(made, place, (fate){0});                                                        \
        return made;                                                                               \
    }

#define RELEASES(type, name)                                                                       \
    static cl_int name##_or_fail(type object) {                                                    \
        cl_int failure = rules_apply(#name, rules_place(object), 0).status;                        \
        rules_released(object);                                                                    \
        wraps_released(object);                                                                    \
        cl_int status = layer_next->name(object);                                                  \
        return failure ? failure : status;                                                         \
    }

#define ENQUEUES(name, bytes, parameters, arguments)                                               \
    static cl_int name##_or_fail(cl_command_queue queue, SPREAD parameters, cl_uint count,         \
                                 const cl_event *waits, cl_event *event) {                         \
        fate outcome = rules_apply(#name, rules_place(queue), bytes);                              \
        cl_int status = outcome.status;                                                            \
        status = status ? status : layer_next->name(queue, SPREAD arguments, count, waits, event); \
        rules_made(event && !status ? *event : NULL, rules_place(queue), outcome);                 \
        return status;                                                                             \
    }

#define TRANSFERS(name, pointer)                                                                   \
    static cl_int name##_or_fail(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t at, \
                                 size_t bytes, pointer host, cl_uint count, const cl_event *waits, \
                                 cl_event *event) {                                                \
        int place = rules_place(queue);                                                            \
        fate outcome = rules_apply(#name, place, bytes);                                           \
        cl_int status = outcome.status ? outcome.status                                            \
                                       : layer_next->name(queue, buffer, blocks, at, bytes, host,  \
                                                          count, waits, event);                    \
        cl_event made = event && !status ? *event : NULL;                                          \
        rules_made(made, place, outcome);                                                          \
        wraps_transfer(made, buffer, at, place, host, bytes);                                      \
        return status;                                                                             \
    }

#define RECTANGLES(name, pointer)                                                                  \
    ENQUEUES(name, sides[0] * sides[1],                                                            \
             (cl_mem m, cl_bool blocks, const size_t *at, const size_t *host_at,                   \
              const size_t *sides, size_t row, size_t slice, size_t host_row, size_t host_slice,   \
              pointer host),                                                                       \
             (m, blocks, at, host_at, sides, row, slice, host_row, host_slice, host))

#define SIZES const size_t *

#define PIXELS(name, pointer)                                                                      \
    ENQUEUES(                                                                                      \
        name, 0,                                                                                   \
        (cl_mem m, cl_bool blocks, SIZES at, SIZES sides, size_t row, size_t slice, pointer host), \
        (m, blocks, at, sides, row, slice, host))

#define QUERY cl_uint what, size_t room, void *value, size_t *size
#define QUERIED what, room, value, size

typedef void CL_CALLBACK context_notice(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK build_notice(cl_program, void *);

/* A platform goes by its first device. */
static int platform_place(cl_platform_id platform) {
    cl_device_id first = NULL;
    layer_next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL);
    return layer_place(first);
}

// clang-format off
ASKS(clGetPlatformIDs, -1, (cl_uint n, cl_platform_id *ids, cl_uint *found), (n, ids, found))
ASKS(clGetPlatformInfo, platform_place(p), (cl_platform_id p, QUERY), (p, QUERIED))
ASKS(clGetDeviceIDs, platform_place(p),
     (cl_platform_id p, cl_device_type type, cl_uint n, cl_device_id *ids, cl_uint *found),
     (p, type, n, ids, found))
ASKS(clGetDeviceInfo, layer_place(d), (cl_device_id d, QUERY), (d, QUERIED))
ASKS(clBuildProgram, rules_place(p),
     (cl_program p, cl_uint n, const cl_device_id *ids, const char *options, build_notice *notice,
      void *user),
     (p, n, ids, options, notice, user))
ASKS(clGetProgramInfo, rules_place(p), (cl_program p, QUERY), (p, QUERIED))
ASKS(clGetProgramBuildInfo, rules_place(p), (cl_program p, cl_device_id d, QUERY), (p, d, QUERIED))
ASKS(clGetKernelInfo, rules_place(k), (cl_kernel k, QUERY), (k, QUERIED))
ASKS(clGetKernelArgInfo, rules_place(k), (cl_kernel k, cl_uint i, QUERY), (k, i, QUERIED))
ASKS(clGetKernelWorkGroupInfo, rules_place(k), (cl_kernel k, cl_device_id d, QUERY), (k, d, QUERIED))
ASKS(clSetKernelArg, rules_place(k), (cl_kernel k, cl_uint i, size_t n, const void *v), (k, i, n, v))
ASKS(clGetEventProfilingInfo, rules_place(e), (cl_event e, QUERY), (e, QUERIED))
ASKS(clFlush, rules_place(q), (cl_command_queue q), (q))

MAKES(cl_context, clCreateContext, layer_place(*ids),
      (const cl_context_properties *p, cl_uint n, const cl_device_id *ids, context_notice *notice,
       void *user),
      (p, n, ids, notice, user))
MAKES(cl_command_queue, clCreateCommandQueue, rules_place(c),
      (cl_context c, cl_device_id d, cl_command_queue_properties p), (c, d, p))
MAKES(cl_program, clCreateProgramWithSource, rules_place(c),
      (cl_context c, cl_uint n, const char **texts, const size_t *sizes), (c, n, texts, sizes))
MAKES(cl_program, clCreateProgramWithBinary, rules_place(c),
      (cl_context c, cl_uint n, const cl_device_id *ids, const size_t *sizes,
       const unsigned char **binaries, cl_int *each),
      (c, n, ids, sizes, binaries, each))
MAKES(cl_kernel, clCreateKernel, rules_place(p), (cl_program p, const char *name), (p, name))
MAKES(cl_mem, clCreateSubBuffer, rules_place(m),
      (cl_mem m, cl_mem_flags flags, cl_buffer_create_type type, const void *region),
      (m, flags, type, region))
MAKES(cl_mem, clCreateImage, rules_place(c),
      (cl_context c, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape,
       void *host),
      (c, flags, format, shape, host))
MAKES(cl_program, clLinkProgram, rules_place(c),
      (cl_context c, cl_uint n, const cl_device_id *ids, const char *options, cl_uint count,
       const cl_program *parts, build_notice *notice, void *user),
      (c, n, ids, options, count, parts, notice, user))

RELEASES(cl_context, clReleaseContext)
RELEASES(cl_command_queue, clReleaseCommandQueue)
RELEASES(cl_mem, clReleaseMemObject)
RELEASES(cl_program, clReleaseProgram)
RELEASES(cl_kernel, clReleaseKernel)
RELEASES(cl_event, clReleaseEvent)

TRANSFERS(clEnqueueReadBuffer, void *)
TRANSFERS(clEnqueueWriteBuffer, const void *)
RECTANGLES(clEnqueueReadBufferRect, void *)
RECTANGLES(clEnqueueWriteBufferRect, const void *)
ENQUEUES(clEnqueueFillBuffer, n, (cl_mem m, const void *pattern, size_t each, size_t at, size_t n),
         (m, pattern, each, at, n))
ENQUEUES(clEnqueueCopyBuffer, n, (cl_mem from, cl_mem to, size_t a, size_t b, size_t n),
         (from, to, a, b, n))
PIXELS(clEnqueueReadImage, void *)
PIXELS(clEnqueueWriteImage, const void *)
ENQUEUES(clEnqueueFillImage, 0, (cl_mem m, const void *colour, SIZES at, SIZES sides),
         (m, colour, at, sides))
ENQUEUES(clEnqueueCopyImage, 0, (cl_mem from, cl_mem to, SIZES a, SIZES b, SIZES sides),
         (from, to, a, b, sides))
ENQUEUES(clEnqueueCopyImageToBuffer, 0, (cl_mem from, cl_mem to, SIZES a, SIZES sides, size_t b),
         (from, to, a, sides, b))
ENQUEUES(clEnqueueCopyBufferToImage, 0, (cl_mem from, cl_mem to, size_t a, SIZES b, SIZES sides),
         (from, to, a, b, sides))
// clang-format on

/* Each reference counts as an object. */
static cl_int retain_program(cl_program program) {
    rules_made(program, rules_place(program), (fate){0});
    return layer_next->clRetainProgram(program);
}

static cl_mem clCreateBuffer_or_fail(cl_context context, cl_mem_flags flags, size_t bytes,
                                     void *host, cl_int *status) {
    int place = rules_place(context);
    bool is_wrap = flags & CL_MEM_USE_HOST_PTR;
    cl_int failure = rules_apply_to_buffer(place, bytes, is_wrap).status;
    if (failure && status)
        *status = failure;
    cl_mem made = failure ? NULL : layer_next->clCreateBuffer(context, flags, bytes, host, status);
    rules_made(made, place, (fate){0});
    if (made && is_wrap)
        wraps_made(made, place, host, bytes);
    return made;
}

static double hint_of(cl_kernel kernel) {
    static const char name[] = "work_group_size_hint(";
    char attributes[256] = "";
    layer_next->clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof attributes, attributes, NULL);
    const char *hint = strstr(attributes, name);
    return hint ? strtod(hint + strlen(name), NULL) : 1;
}

static cl_int clEnqueueNDRangeKernel_or_fail(cl_command_queue queue, cl_kernel kernel,
                                             cl_uint dimensions, const size_t *offset,
                                             const size_t *global, const size_t *local,
                                             cl_uint count, const cl_event *waits,
                                             cl_event *event) {
    size_t items = 1;
    for (cl_uint d = 0; d < dimensions; d++)
        items *= global[d];
    fate outcome = rules_apply_to_kernel(rules_place(queue), items, hint_of(kernel));
    cl_int status = outcome.status
                        ? outcome.status
                        : layer_next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset,
                                                             global, local, count, waits, event);
    rules_made(event && !status ? *event : NULL, rules_place(queue), outcome);
    return status;
}

static cl_int clEnqueueMarkerWithWaitList_or_fail(cl_command_queue queue, cl_uint count,
                                                  const cl_event *waits, cl_event *event) {
    fate outcome = rules_apply("clEnqueueMarkerWithWaitList", rules_place(queue), 0);
    cl_int status = outcome.status;
    status = status ? status : layer_next->clEnqueueMarkerWithWaitList(queue, count, waits, event);
    rules_made(status ? NULL : *event, rules_place(queue), outcome);
    return status;
}

static void *clEnqueueMapBuffer_or_fail(cl_command_queue queue, cl_mem memory, cl_bool blocks,
                                        cl_map_flags flags, size_t at, size_t bytes, cl_uint count,
                                        const cl_event *waits, cl_event *event, cl_int *status) {
    *status = rules_apply("clEnqueueMapBuffer", rules_place(queue), bytes).status;
    return *status ? NULL
                   : layer_next->clEnqueueMapBuffer(queue, memory, blocks, flags, at, bytes, count,
                                                    waits, event, status);
}

static cl_int clEnqueueUnmapMemObject_or_fail(cl_command_queue queue, cl_mem memory, void *data,
                                              cl_uint count, const cl_event *waits,
                                              cl_event *event) {
    fate outcome = rules_apply("clEnqueueUnmapMemObject", rules_place(queue), 0);
    event = outcome.status ? NULL : event;
    cl_int status = layer_next->clEnqueueUnmapMemObject(queue, memory, data, count, waits, event);
    if (outcome.status)
        layer_next->clFinish(queue);
    rules_made(event && !status ? *event : NULL, rules_place(queue), outcome);
    return outcome.status ? outcome.status : status;
}

static cl_int clGetEventInfo_or_fail(cl_event event, QUERY) {
    static const cl_int running = CL_RUNNING;
    cl_int status = rules_apply("clGetEventInfo", rules_place(event), 0).status;
    if (!status && what == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        clf_now() < rules_fate(event).ends_at)
        return layer_answer(&running, sizeof running, room, value, size);
    return status ? status : layer_next->clGetEventInfo(event, QUERIED);
}

/* The real device goes on with its queue, where one that is lost would touch no more memory. */
static cl_int clFinish_or_fail(cl_command_queue queue) {
    cl_int failure = rules_apply("clFinish", rules_place(queue), 0).status;
    cl_int status = layer_next->clFinish(queue);
    return failure ? failure : status;
}

/* The library waits for one event at a time. */
static cl_int clWaitForEvents_or_fail(cl_uint count, const cl_event *events) {
    cl_int failure = rules_apply("clWaitForEvents", rules_place(*events), 0).status;
    fate outcome = rules_fate(*events);
    if (clf_now() < outcome.ends_at)
        rules_count_spin();
    clock_spin_until(outcome.ends_at);
    cl_int status = layer_next->clWaitForEvents(count, events);
    return failure ? failure : outcome.late_status ? outcome.late_status : status;
}

// clang-format off
#define EACH_CALL(DO)                                                                              \
    DO(clGetPlatformIDs) DO(clGetPlatformInfo) DO(clGetDeviceIDs) DO(clGetDeviceInfo)              \
    DO(clCreateContext) DO(clCreateCommandQueue) DO(clCreateBuffer) DO(clCreateKernel)             \
    DO(clCreateProgramWithSource) DO(clCreateProgramWithBinary) DO(clBuildProgram)                 \
    DO(clGetProgramInfo) DO(clGetProgramBuildInfo) DO(clGetKernelInfo) DO(clGetKernelArgInfo)      \
    DO(clGetKernelWorkGroupInfo) DO(clSetKernelArg) DO(clEnqueueNDRangeKernel)                     \
    DO(clEnqueueReadBuffer) DO(clEnqueueWriteBuffer) DO(clEnqueueFillBuffer)                       \
    DO(clEnqueueReadBufferRect) DO(clEnqueueWriteBufferRect)                                       \
    DO(clEnqueueCopyBuffer) DO(clEnqueueMapBuffer) DO(clEnqueueUnmapMemObject) DO(clFlush)         \
    DO(clFinish) DO(clGetEventInfo) DO(clWaitForEvents) DO(clReleaseEvent) DO(clReleaseKernel)     \
    DO(clReleaseProgram) DO(clReleaseMemObject) DO(clReleaseCommandQueue) DO(clReleaseContext)     \
    DO(clEnqueueMarkerWithWaitList) DO(clGetEventProfilingInfo)                                    \
    DO(clCreateSubBuffer) DO(clCreateImage) DO(clLinkProgram) DO(clEnqueueReadImage)               \
    DO(clEnqueueWriteImage) DO(clEnqueueFillImage) DO(clEnqueueCopyImage)                          \
    DO(clEnqueueCopyImageToBuffer) DO(clEnqueueCopyBufferToImage)
// clang-format on

#define NAME_OF(name) #name,
#define SET_ENTRY(name) table->name = name##_or_fail;

const char *const *faults_calls(void) {
    static const char *const names[] = {EACH_CALL(NAME_OF) NULL};
    return names;
}

void layer_set_entries(cl_icd_dispatch *table) {
    EACH_CALL(SET_ENTRY)
    table->clRetainProgram = retain_program;
    if (getenv("CLFLEET_FAULTS"))
        faults_set(getenv("CLFLEET_FAULTS"));
}
