/* When preloaded, fails the process's first launch of a kernel. */
#include "preload.h"

#include <stdatomic.h>
#include <stdbool.h>

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    static atomic_bool has_failed;
    if (!atomic_exchange(&has_failed, true))
        return CL_OUT_OF_RESOURCES;
    FIND_IN_LOADER(clEnqueueNDRangeKernel, next);
    return next(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}
