/* Buffers that are a span of host memory (CL_MEM_USE_HOST_PTR), for a device that shares it.
 * OpenCL leaves commands on overlapping ones undefined, and Intel's GPU driver aborts the process,
 * even if they are only read or belong to different contexts. So every wrap in the process is on
 * record here, and no two on one device overlap. Thread-safe. */
#ifndef CLF_DEVICE_WRAPS_H
#define CLF_DEVICE_WRAPS_H

#include "device/opencl.h"
#include "plan/range.h"

typedef enum {
    CLF_WRAP_WRITTEN,
    CLF_WRAP_READ,
    /* Read, and no byte changes while it is held. All who take the same span so get one buffer. */
    CLF_WRAP_SHARED,
    /* No buffer is made. It keeps wraps off the span, so that the driver can transfer that. */
    CLF_WRAP_NONE,
} clf_wrap_mode;

typedef struct clf_wrap {
    cl_mem memory;

    /* The record's own. */
    struct clf_wrap *next, **link; /* `link` is the pointer that leads here. */
    const clf_device *device;
    clf_range addresses;
    clf_wrap_mode mode;
    unsigned users;
} clf_wrap;

/* Returns NULL if the span overlaps another wrap, or if the driver refuses it. That is no error:
 * the caller copies the span instead. The device must have been started. */
clf_wrap *clf_wrap_take(const clf_device *device, char *data, size_t bytes, clf_wrap_mode mode);

/* None of the caller's commands on it may be running. `wrap` may be NULL. */
void clf_wrap_release(clf_wrap *wrap);

#endif
