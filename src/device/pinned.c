#include "device/pinned.h"

#include "device/device.h"

/* One queue serves all, since ROCm and rusticl start threads for each. */
static char *map(clf_device *device, cl_mem buffer, size_t bytes, cl_int *status) {
    pthread_mutex_lock(&device->pinning_lock);
    if (!device->pinning_queue)
        device->pinning_queue = clCreateCommandQueue(device->context, device->id, 0, status);
    char *data = NULL;
    if (device->pinning_queue)
        data = clEnqueueMapBuffer(device->pinning_queue, buffer, CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, status);
    pthread_mutex_unlock(&device->pinning_lock);
    return data;
}

static void unmap(clf_device *device, cl_mem buffer, char *data) {
    pthread_mutex_lock(&device->pinning_lock);
    clEnqueueUnmapMemObject(device->pinning_queue, buffer, data, 0, NULL, NULL);
    clFinish(device->pinning_queue);
    pthread_mutex_unlock(&device->pinning_lock);
}

/* OpenCL has no call that pins. Drivers do it for an ALLOC_HOST_PTR buffer, and then know the
 * mapped address when it is given to a read or write of another buffer. */
bool clf_pinned_new(clf_pinned *pinned, clf_device *device, size_t bytes, clf_error **error) {
    *pinned = (clf_pinned){0};
    if (!clf_device_start(device, error))
        return false;
    cl_int status;
    pinned->device = device;
    pinned->buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                    bytes, NULL, &status);
    if (status == CL_SUCCESS)
        pinned->data = map(device, pinned->buffer, bytes, &status);
    if (clf_cl_ok(device, status, "pin host memory", error))
        return true;
    clf_pinned_free(pinned);
    return false;
}

void clf_pinned_free(clf_pinned *pinned) {
    if (pinned->data)
        unmap(pinned->device, pinned->buffer, pinned->data);
    if (pinned->buffer)
        clReleaseMemObject(pinned->buffer);
    *pinned = (clf_pinned){0};
}
