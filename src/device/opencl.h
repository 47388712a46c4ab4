/* The OpenCL 1.2 API, and its failures as errors. */
#ifndef CLF_DEVICE_OPENCL_H
#define CLF_DEVICE_OPENCL_H

#include <clfleet/device.h>
#include <clfleet/error.h>

#include <CL/cl.h>

/* Reports that `device` could not do `action`, a phrase such as "run a kernel". */
void clf_cl_report(const clf_device *device, cl_int status, const char *action, clf_error **error);

/* Likewise for the making of a buffer, where drivers say "no room" in several ways. */
void clf_cl_report_allocation(const clf_device *device, cl_int status, const char *action,
                              clf_error **error);

/* PoCL renames each built-in function with a macro, which puts this before a kernel or a parameter
 * of the same name, such as `step`. */
#define CLF_POCL_PREFIX "_cl_"

/* clCreateKernel, by the name in the source. */
cl_kernel clf_cl_kernel(cl_program program, const char *name, cl_int *status);

/* Returns whether `status` is success, and reports it if not. */
static inline bool clf_cl_ok(const clf_device *device, cl_int status, const char *action,
                             clf_error **error) {
    if (status != CL_SUCCESS)
        clf_cl_report(device, status, action, error);
    return status == CL_SUCCESS;
}

#endif
