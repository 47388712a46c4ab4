#include "device/kernel_object.h"

#include "base/locks.h"

#include <stdio.h>
#include <stdlib.h>

clf_kernel_object *clf_kernel_object_new(cl_program program, const char *name, cl_int *status) {
    cl_kernel handle = clf_cl_kernel(program, name, status);
    if (!handle)
        return NULL;
    cl_uint count = 0;
    *status = clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    clf_kernel_object *object =
        *status ? NULL : malloc(sizeof *object + (size_t)count * CLF_MAX_NAME);
    if (!object) {
        *status = *status ? *status : CL_OUT_OF_HOST_MEMORY;
        clReleaseKernel(handle);
        return NULL;
    }
    clRetainProgram(program);
    *object = (clf_kernel_object){program, name, CLF_BRIEF_LOCK, handle, count};
    for (unsigned i = 0; i < count; i++)
        if (clGetKernelArgInfo(handle, i, CL_KERNEL_ARG_NAME, CLF_MAX_NAME,
                               object->parameter_names[i], NULL))
            snprintf(object->parameter_names[i], CLF_MAX_NAME, "%u", i);
    return object;
}

void clf_kernel_object_free(clf_kernel_object *object) {
    clReleaseKernel(object->handle);
    clReleaseProgram(object->program);
    free(object);
}

bool clf_kernel_object_launch(clf_kernel_object *object, clf_lane *lane, const clf_grid *grid,
                              const clf_kernel_argument *arguments, clf_error **error) {
    pthread_mutex_lock(&object->lock);
    bool ok = clf_lane_launch_object(lane, object->handle, object->name, grid, arguments,
                                     object->parameter_count, error);
    pthread_mutex_unlock(&object->lock);
    return ok;
}

clf_signature *clf_kernel_object_describe(const clf_kernel_object *object, const clf_device *device,
                                          const char *source, clf_error **error) {
    cl_int status;
    cl_kernel fresh = clf_cl_kernel(object->program, object->name, &status);
    if (!clf_cl_ok(device, status, "make a kernel object", error))
        return NULL;
    clf_signature *signature = clf_signature_read(device, fresh, source, error);
    clReleaseKernel(fresh);
    return signature;
}
