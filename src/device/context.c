/* A device's context, which is made when it first has work. */
#include "device/device.h"

bool clf_device_start(clf_device *device, clf_error **error) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&device->context_lock);
    if (!device->context) {
        cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)device->platform_id, 0};
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    }
    pthread_mutex_unlock(&device->context_lock);
    return clf_cl_ok(device, status, "make a context", error);
}
