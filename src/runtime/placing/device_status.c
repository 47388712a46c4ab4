#include "runtime/placing/device_status.h"

/* An entry is a family's hash, with its warmth in place of the lowest bits. */
#define WARMTH_BITS 2
#define WARMTH_MASK (((uint64_t)1 << WARMTH_BITS) - 1)

/* A device is a last resort only briefly after one failure, which may have been chance. One that
 * keeps failing is still tried again after about 17 minutes. */
#define FIRST_BACKOFF_SECONDS 4
#define MOST_DOUBLINGS 8

clf_warmth clf_status_warmth(const clf_device_status *status, uint64_t family) {
    uint64_t known = status->families[(family >> WARMTH_BITS) % CLF_COUNT(status->families)];
    return (known ^ family) & ~WARMTH_MASK ? CLF_COLD : (clf_warmth)(known & WARMTH_MASK);
}

void clf_status_set_warmth(clf_device_status *status, uint64_t family, clf_warmth warmth) {
    status->families[(family >> WARMTH_BITS) % CLF_COUNT(status->families)] =
        (family & ~WARMTH_MASK) | warmth;
}

void clf_status_fail(clf_device_status *status, double now) {
    status->last_resort_until =
        now + (FIRST_BACKOFF_SECONDS << clf_min(status->failures++, MOST_DOUBLINGS));
}

void clf_status_succeed(clf_device_status *status) {
    if (status->failures) {
        status->failures = 0;
        status->last_resort_until = 0;
    }
}

bool clf_status_displays(clf_device_status *status, const clf_device *device) {
    if (!status->asked_display) {
        status->displays = clf_device_display(device) == CLF_DISPLAY_YES;
        status->asked_display = true;
    }
    return status->displays;
}
