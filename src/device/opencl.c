#include "device/opencl.h"

#include "base/error.h"
#include "device/device.h"

#include <stdio.h>

#define NAME(status)                                                                               \
    case status:                                                                                   \
        return #status

/* The failures that a machine can cause. The rest mean a bug, and go by number. */
static const char *status_name(cl_int status) {
    switch (status) {
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_MAP_FAILURE);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_BUFFER_SIZE);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
    default:
        return "OpenCL error";
    }
}

static void report(const clf_device *device, cl_int status, bool no_room, const char *action,
                   clf_error **error) {
    no_room |= status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    clf_error_set(error, no_room ? CLF_ERROR_MEMORY : CLF_ERROR_DEVICE, (int)device->index, NULL,
                  "device %u (%s) could not %s: %s (%d)", device->index, device->name, action,
                  status_name(status), status);
}

void clf_cl_report(const clf_device *device, cl_int status, const char *action, clf_error **error) {
    report(device, status, false, action, error);
}

void clf_cl_report_allocation(const clf_device *device, cl_int status, const char *action,
                              clf_error **error) {
    report(device, status, status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE,
           action, error);
}

cl_kernel clf_cl_kernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel kernel = clCreateKernel(program, name, status);
    if (*status != CL_INVALID_KERNEL_NAME)
        return kernel;
    char renamed[128];
    snprintf(renamed, sizeof renamed, CLF_POCL_PREFIX "%s", name);
    return clCreateKernel(program, renamed, status);
}
