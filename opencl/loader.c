/* A private ICD loader. The program's own loader shows clfleet alone, and may still be starting up
 * when it calls us, so the engine reaches the real drivers through this one. Nothing is exported.
 */
#include "base/sizes.h"
#include "device/drivers.h"
#include "plan/identity.h"

#include <pthread.h>

#define HIDDEN __attribute__((visibility("hidden")))

static cl_platform_id drivers[CLF_MAX_DEVICES];
static cl_uint driver_count;

static void open_drivers(void) {
    driver_count = clf_open_drivers(drivers, CLF_MAX_DEVICES);
}

HIDDEN cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms,
                               cl_uint *num_platforms) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_drivers);
    for (size_t i = 0; platforms && i < clf_min(num_entries, CLF_MAX_DEVICES); i++)
        platforms[i] = drivers[i];
    if (num_platforms)
        *num_platforms = driver_count;
    return driver_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

typedef void context_callback(const char *, const void *, size_t, void *);
typedef void event_callback(cl_event, cl_int, void *);
typedef void memory_callback(cl_mem, void *);
typedef void program_callback(cl_program, void *);

/* These two find their driver through a list. */

HIDDEN cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                                  const cl_device_id *devices, context_callback *pfn_notify,
                                  void *user_data, cl_int *errcode_ret) {
    return clf_dispatch_of(*devices)->clCreateContext(properties, num_devices, devices, pfn_notify,
                                                      user_data, errcode_ret);
}

HIDDEN cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
    return num_events && *event_list
               ? clf_dispatch_of(*event_list)->clWaitForEvents(num_events, event_list)
               : CL_INVALID_EVENT;
}

/* All the others find it through their first parameter. Given n types, these name the parameters
 * `a<n>` down to `a1`. */
#define PARAMETERS_1(type) type a1
#define PARAMETERS_2(type, ...) type a2, PARAMETERS_1(__VA_ARGS__)
#define PARAMETERS_3(type, ...) type a3, PARAMETERS_2(__VA_ARGS__)
#define PARAMETERS_4(type, ...) type a4, PARAMETERS_3(__VA_ARGS__)
#define PARAMETERS_5(type, ...) type a5, PARAMETERS_4(__VA_ARGS__)
#define PARAMETERS_6(type, ...) type a6, PARAMETERS_5(__VA_ARGS__)
#define PARAMETERS_7(type, ...) type a7, PARAMETERS_6(__VA_ARGS__)
#define PARAMETERS_8(type, ...) type a8, PARAMETERS_7(__VA_ARGS__)
#define PARAMETERS_9(type, ...) type a9, PARAMETERS_8(__VA_ARGS__)
#define PARAMETERS_10(type, ...) type a10, PARAMETERS_9(__VA_ARGS__)
#define PARAMETERS_11(type, ...) type a11, PARAMETERS_10(__VA_ARGS__)
#define PARAMETERS_12(type, ...) type a12, PARAMETERS_11(__VA_ARGS__)
#define PARAMETERS_13(type, ...) type a13, PARAMETERS_12(__VA_ARGS__)
#define PARAMETERS_14(type, ...) type a14, PARAMETERS_13(__VA_ARGS__)
#define ARGUMENTS_1 a1
#define ARGUMENTS_2 a2, ARGUMENTS_1
#define ARGUMENTS_3 a3, ARGUMENTS_2
#define ARGUMENTS_4 a4, ARGUMENTS_3
#define ARGUMENTS_5 a5, ARGUMENTS_4
#define ARGUMENTS_6 a6, ARGUMENTS_5
#define ARGUMENTS_7 a7, ARGUMENTS_6
#define ARGUMENTS_8 a8, ARGUMENTS_7
#define ARGUMENTS_9 a9, ARGUMENTS_8
#define ARGUMENTS_10 a10, ARGUMENTS_9
#define ARGUMENTS_11 a11, ARGUMENTS_10
#define ARGUMENTS_12 a12, ARGUMENTS_11
#define ARGUMENTS_13 a13, ARGUMENTS_12
#define ARGUMENTS_14 a14, ARGUMENTS_13
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, ...) o
#define COUNT(...) FIFTEENTH(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

/* What a loader returns for a NULL handle. */
// clang-format off
#define INVALID(handle) _Generic((handle), cl_platform_id: CL_INVALID_PLATFORM,                    \
    cl_device_id: CL_INVALID_DEVICE, cl_context: CL_INVALID_CONTEXT,                               \
    cl_command_queue: CL_INVALID_COMMAND_QUEUE, cl_mem: CL_INVALID_MEM_OBJECT,                     \
    cl_sampler: CL_INVALID_SAMPLER, cl_program: CL_INVALID_PROGRAM, cl_kernel: CL_INVALID_KERNEL,  \
    cl_event: CL_INVALID_EVENT)
// clang-format on

/* Defines a function that returns a status. */
#define CALL(name, ...) CALL_COUNTED(COUNT(__VA_ARGS__), name, __VA_ARGS__)
#define CALL_COUNTED(...) CALL_OF(__VA_ARGS__)
#define CALL_OF(n, name, ...)                                                                      \
    HIDDEN cl_int name(PARAMETERS_##n(__VA_ARGS__)) {                                              \
        return a##n ? clf_dispatch_of(a##n)->name(ARGUMENTS_##n) : INVALID(a##n);                  \
    }

/* Defines one that returns an object, and gives its status through one more parameter. */
#define MAKE(type, name, ...) MAKE_COUNTED(COUNT(__VA_ARGS__), type, name, __VA_ARGS__)
#define MAKE_COUNTED(...) MAKE_OF(__VA_ARGS__)
#define MAKE_OF(n, type, name, ...)                                                                \
    HIDDEN type name(PARAMETERS_##n(__VA_ARGS__), cl_int *status) {                                \
        if (!a##n && status)                                                                       \
            *status = INVALID(a##n);                                                               \
        return a##n ? clf_dispatch_of(a##n)->name(ARGUMENTS_##n, status) : NULL;                   \
    }

#define QUEUE cl_command_queue
#define SIZES const size_t *
#define ANSWER size_t, void *, size_t *
#define EVENTS cl_uint, const cl_event *, cl_event *

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CALL(clGetPlatformInfo, cl_platform_id, cl_platform_info, ANSWER)
CALL(clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
CALL(clGetDeviceInfo, cl_device_id, cl_device_info, ANSWER)
CALL(clRetainDevice, cl_device_id)
CALL(clReleaseDevice, cl_device_id)
CALL(clUnloadPlatformCompiler, cl_platform_id)

CALL(clRetainContext, cl_context)
CALL(clReleaseContext, cl_context)
CALL(clGetContextInfo, cl_context, cl_context_info, ANSWER)
MAKE(cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, cl_command_queue_properties)
CALL(clRetainCommandQueue, cl_command_queue)
CALL(clReleaseCommandQueue, cl_command_queue)
CALL(clGetCommandQueueInfo, cl_command_queue, cl_command_queue_info, ANSWER)
CALL(clFlush, cl_command_queue)
CALL(clFinish, cl_command_queue)

MAKE(cl_mem, clCreateBuffer, cl_context, cl_mem_flags, size_t, void *)
MAKE(cl_mem, clCreateSubBuffer, cl_mem, cl_mem_flags, cl_buffer_create_type, const void *)
MAKE(cl_mem, clCreateImage, cl_context, cl_mem_flags, const cl_image_format *,
     const cl_image_desc *, void *)
CALL(clRetainMemObject, cl_mem)
CALL(clReleaseMemObject, cl_mem)
CALL(clGetSupportedImageFormats, cl_context, cl_mem_flags, cl_mem_object_type, cl_uint,
     cl_image_format *, cl_uint *)
CALL(clGetMemObjectInfo, cl_mem, cl_mem_info, ANSWER)
CALL(clGetImageInfo, cl_mem, cl_image_info, ANSWER)
CALL(clSetMemObjectDestructorCallback, cl_mem, memory_callback *, void *)
MAKE(cl_sampler, clCreateSampler, cl_context, cl_bool, cl_addressing_mode, cl_filter_mode)
CALL(clRetainSampler, cl_sampler)
CALL(clReleaseSampler, cl_sampler)
CALL(clGetSamplerInfo, cl_sampler, cl_sampler_info, ANSWER)

MAKE(cl_program, clCreateProgramWithSource, cl_context, cl_uint, const char **, SIZES)
MAKE(cl_program, clCreateProgramWithBinary, cl_context, cl_uint, const cl_device_id *, SIZES,
     const unsigned char **, cl_int *)
MAKE(cl_program, clCreateProgramWithBuiltInKernels, cl_context, cl_uint, const cl_device_id *,
     const char *)
CALL(clRetainProgram, cl_program)
CALL(clReleaseProgram, cl_program)
CALL(clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, program_callback *,
     void *)
CALL(clCompileProgram, cl_program, cl_uint, const cl_device_id *, const char *, cl_uint,
     const cl_program *, const char **, program_callback *, void *)
MAKE(cl_program, clLinkProgram, cl_context, cl_uint, const cl_device_id *, const char *, cl_uint,
     const cl_program *, program_callback *, void *)
CALL(clGetProgramInfo, cl_program, cl_program_info, ANSWER)
CALL(clGetProgramBuildInfo, cl_program, cl_device_id, cl_program_build_info, ANSWER)

MAKE(cl_kernel, clCreateKernel, cl_program, const char *)
CALL(clCreateKernelsInProgram, cl_program, cl_uint, cl_kernel *, cl_uint *)
CALL(clRetainKernel, cl_kernel)
CALL(clReleaseKernel, cl_kernel)
CALL(clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)
CALL(clGetKernelInfo, cl_kernel, cl_kernel_info, ANSWER)
CALL(clGetKernelArgInfo, cl_kernel, cl_uint, cl_kernel_arg_info, ANSWER)
CALL(clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, cl_kernel_work_group_info, ANSWER)

CALL(clGetEventInfo, cl_event, cl_event_info, ANSWER)
MAKE(cl_event, clCreateUserEvent, cl_context)
CALL(clRetainEvent, cl_event)
CALL(clReleaseEvent, cl_event)
CALL(clSetUserEventStatus, cl_event, cl_int)
CALL(clSetEventCallback, cl_event, cl_int, event_callback *, void *)
CALL(clGetEventProfilingInfo, cl_event, cl_profiling_info, ANSWER)

CALL(clEnqueueReadBuffer, QUEUE, cl_mem, cl_bool, size_t, size_t, void *, EVENTS)
CALL(clEnqueueReadBufferRect, QUEUE, cl_mem, cl_bool, SIZES, SIZES, SIZES, size_t, size_t, size_t,
     size_t, void *, EVENTS)
CALL(clEnqueueWriteBuffer, QUEUE, cl_mem, cl_bool, size_t, size_t, const void *, EVENTS)
CALL(clEnqueueWriteBufferRect, QUEUE, cl_mem, cl_bool, SIZES, SIZES, SIZES, size_t, size_t, size_t,
     size_t, const void *, EVENTS)
CALL(clEnqueueFillBuffer, QUEUE, cl_mem, const void *, size_t, size_t, size_t, EVENTS)
CALL(clEnqueueCopyBuffer, QUEUE, cl_mem, cl_mem, size_t, size_t, size_t, EVENTS)
CALL(clEnqueueCopyBufferRect, QUEUE, cl_mem, cl_mem, SIZES, SIZES, SIZES, size_t, size_t, size_t,
     size_t, EVENTS)
CALL(clEnqueueReadImage, QUEUE, cl_mem, cl_bool, SIZES, SIZES, size_t, size_t, void *, EVENTS)
CALL(clEnqueueWriteImage, QUEUE, cl_mem, cl_bool, SIZES, SIZES, size_t, size_t, const void *,
     EVENTS)
CALL(clEnqueueFillImage, QUEUE, cl_mem, const void *, SIZES, SIZES, EVENTS)
CALL(clEnqueueCopyImage, QUEUE, cl_mem, cl_mem, SIZES, SIZES, SIZES, EVENTS)
CALL(clEnqueueCopyImageToBuffer, QUEUE, cl_mem, cl_mem, SIZES, SIZES, size_t, EVENTS)
CALL(clEnqueueCopyBufferToImage, QUEUE, cl_mem, cl_mem, size_t, SIZES, SIZES, EVENTS)
MAKE(void *, clEnqueueMapBuffer, QUEUE, cl_mem, cl_bool, cl_map_flags, size_t, size_t, EVENTS)
MAKE(void *, clEnqueueMapImage, QUEUE, cl_mem, cl_bool, cl_map_flags, SIZES, SIZES, size_t *,
     size_t *, EVENTS)
CALL(clEnqueueUnmapMemObject, QUEUE, cl_mem, void *, EVENTS)
CALL(clEnqueueMigrateMemObjects, QUEUE, cl_uint, const cl_mem *, cl_mem_migration_flags, EVENTS)
CALL(clEnqueueNDRangeKernel, QUEUE, cl_kernel, cl_uint, SIZES, SIZES, SIZES, EVENTS)
CALL(clEnqueueTask, QUEUE, cl_kernel, EVENTS)
CALL(clEnqueueMarkerWithWaitList, QUEUE, EVENTS)
CALL(clEnqueueBarrierWithWaitList, QUEUE, EVENTS)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
