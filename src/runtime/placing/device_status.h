/* What a fleet has seen of one device since it opened. All of it is only advice to the scheduler,
 * so it takes no lock. */
#ifndef CLF_RUNTIME_PLACING_DEVICE_STATUS_H
#define CLF_RUNTIME_PLACING_DEVICE_STATUS_H

#include "device/device.h"

typedef enum {
    CLF_COLD,
    CLF_WARMING,
    CLF_WARM,
    CLF_UNBUILDABLE
} clf_warmth;

/* It starts as zeros. */
typedef struct {
    _Atomic uint64_t families[1024]; /* Each is a task's family, with its warmth in two bits. */
    _Atomic double last_resort_until;
    _Atomic uint64_t backlog; /* The nanoseconds of work that unfinished jobs have for it. */
    atomic_uint failures;     /* In a row. */
    atomic_bool displays, asked_display;
} clf_device_status;

/* Whether the device has the program of a family of tasks. */
clf_warmth clf_status_warmth(const clf_device_status *status, uint64_t family);
void clf_status_set_warmth(clf_device_status *status, uint64_t family, clf_warmth warmth);

/* After a failure the device is a last resort for a while, which doubles with each one in a row. */
void clf_status_fail(clf_device_status *status, double now);
void clf_status_succeed(clf_device_status *status);

/* The first call asks the system, and is slow. */
bool clf_status_displays(clf_device_status *status, const clf_device *device);

#endif
