#include "device/views.h"

#include "device/device.h"

cl_mem clf_view_as_buffer(const clf_device *device, cl_mem buffer, clf_range range,
                          clf_error **error) {
    const cl_buffer_region region = {range.begin, clf_range_size(range)};
    cl_int status;
    cl_mem view = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return clf_cl_ok(device, status, "make a sub-buffer", error) ? view : NULL;
}

cl_mem clf_view_as_image(const clf_device *device, cl_mem buffer, const cl_image_format *format,
                         size_t width, clf_error **error) {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, width, .buffer = buffer};
    cl_int status;
    cl_mem view = clCreateImage(device->context, 0, format, &shape, NULL, &status);
    return clf_cl_ok(device, status, "make an image of a buffer", error) ? view : NULL;
}

void clf_view_release(cl_mem view) {
    if (view)
        clReleaseMemObject(view);
}

size_t clf_buffer_size(cl_mem buffer) {
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}
