#include "device/pinned.h"

#include "device/device.h"

/* One queue serves all, since ROCm and rusticl start threads for each. */
static cl_int open_queue(clf_device *device) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&device->pinning_lock);
    if (!device->pinning_queue)
        device->pinning_queue = clCreateCommandQueue(device->context, device->id, 0, &status);
    pthread_mutex_unlock(&device->pinning_lock);
    return status;
}

/* OpenCL has no call that pins. Drivers do it for an ALLOC_HOST_PTR buffer, and then know the
 * mapped address when it is given to a read or write of another buffer. */
bool clf_pinned_new(clf_pinned *pinned, clf_device *device, size_t bytes, clf_error **error) {
    *pinned = (clf_pinned){0};
    if (!clf_device_start(device, error))
        return false;
    cl_int status = open_queue(device);
    pinned->device = device;
    if (status == CL_SUCCESS)
        pinned->buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                        bytes, NULL, &status);
    if (status == CL_SUCCESS)
        pinned->data =
            clEnqueueMapBuffer(device->pinning_queue, pinned->buffer, CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &status);
    if (clf_cl_ok(device, status, "pin host memory", error))
        return true;
    clf_pinned_free(pinned);
    return false;
}

void clf_pinned_free(clf_pinned *pinned) {
    if (pinned->data) {
        cl_command_queue queue = pinned->device->pinning_queue;
        clEnqueueUnmapMemObject(queue, pinned->buffer, pinned->data, 0, NULL, NULL);
        clFinish(queue);
    }
    if (pinned->buffer)
        clReleaseMemObject(pinned->buffer);
    *pinned = (clf_pinned){0};
}
