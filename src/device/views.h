/* Memory objects that show part of a buffer, for a kernel that is given no offset. Each is made for
 * one command, and may be released once that has been enqueued. */
#ifndef CLF_DEVICE_VIEWS_H
#define CLF_DEVICE_VIEWS_H

#include "device/opencl.h"
#include "plan/range.h"

/* A sub-buffer. The range must start at a multiple of the device's alignment. */
cl_mem clf_view_as_buffer(const clf_device *device, cl_mem buffer, clf_range range,
                          clf_error **error);

/* An image of one dimension, `width` pixels long, over the start of a buffer. */
cl_mem clf_view_as_image(const clf_device *device, cl_mem buffer, const cl_image_format *format,
                         size_t width, clf_error **error);

/* It may be NULL. */
void clf_view_release(cl_mem view);

/* The bytes in a buffer, or 0 if the driver fails. */
size_t clf_buffer_size(cl_mem buffer);

#endif
