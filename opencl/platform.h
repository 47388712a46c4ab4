/* The one platform, its one device, and the parts of the engine that they share. */
#ifndef CLF_OPENCL_PLATFORM_H
#define CLF_OPENCL_PLATFORM_H

#include "handle.h"
#include "kernel/driver/dispatch.h"
#include "runtime/events/event.h"

struct _cl_platform_id {
    icd_handle handle;
};

struct _cl_device_id {
    icd_handle handle;
};

extern struct _cl_platform_id icd_platform;
extern struct _cl_device_id icd_device;

typedef struct {
    clf_fleet *fleet;
    clf_device *lead;
    size_t memory; /* The host's, which is also the most in one buffer. */
    clf_events events;
    clf_dispatcher dispatcher;
} icd_engine;

/* It is set once the device has been given out. */
extern icd_engine engine;

/* Checks a list of devices that may be empty. */
cl_int icd_check_devices(cl_uint count, const cl_device_id *devices);

/* The code that a program gets for an error of the engine's. */
cl_int icd_status_of(const clf_error *error);

#endif
