/* A device's context, which is made when it first has work. */
#include "device/device.h"
#include "device/drivers.h"

bool clf_device_start(clf_device *device, clf_error **error) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&device->context_lock);
    if (!device->context) {
        cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)device->platform_id, 0};
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
        /* ocl-icd refuses a driver that it did not open itself, as under `clfleet exec`. */
        if (status == CL_INVALID_PLATFORM)
            device->context =
                clf_dispatch_of(device->id)
                    ->clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    }
    pthread_mutex_unlock(&device->context_lock);
    return clf_cl_ok(device, status, "make a context", error);
}
