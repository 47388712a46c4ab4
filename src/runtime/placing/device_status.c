#include "runtime/placing/device_status.h"

#define WARMTH_BITS ((uint64_t)3)

/* The while is from 4 seconds to about 17 minutes. */
#define MOST_DOUBLINGS 8

clf_warmth clf_status_warmth(const clf_device_status *status, uint64_t family) {
    uint64_t known = status->families[(family >> 2) % CLF_COUNT(status->families)];
    return (known ^ family) & ~WARMTH_BITS ? CLF_COLD : (clf_warmth)(known & WARMTH_BITS);
}

void clf_status_set_warmth(clf_device_status *status, uint64_t family, clf_warmth warmth) {
    status->families[(family >> 2) % CLF_COUNT(status->families)] =
        (family & ~WARMTH_BITS) | warmth;
}

void clf_status_fail(clf_device_status *status, double now) {
    status->shunned_until = now + (4 << clf_min(status->failures++, MOST_DOUBLINGS));
}

void clf_status_succeed(clf_device_status *status) {
    if (status->failures) {
        status->failures = 0;
        status->shunned_until = 0;
    }
}

bool clf_status_displays(clf_device_status *status, const clf_device *device) {
    if (!status->asked_display) {
        status->displays = clf_device_display(device) == CLF_DISPLAY_YES;
        status->asked_display = true;
    }
    return status->displays;
}
