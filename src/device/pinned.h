/* Host memory that one device's driver has pinned, and so can copy at the link's full speed. */
#ifndef CLF_DEVICE_PINNED_H
#define CLF_DEVICE_PINNED_H

#include "device/opencl.h"

typedef struct {
    clf_device *device; /* NULL if there is no memory here. */
    cl_mem buffer;
    char *data;
} clf_pinned;

bool clf_pinned_new(clf_pinned *pinned, clf_device *device, size_t bytes, clf_error **error);
void clf_pinned_free(clf_pinned *pinned);

#endif
