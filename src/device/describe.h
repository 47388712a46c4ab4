/* Asking a driver what a device is. */
#ifndef CLF_DEVICE_DESCRIBE_H
#define CLF_DEVICE_DESCRIBE_H

#include "device/device.h"

/* Fills in the identity, traits, features and keys of a device that has its ids, and its identity's
 * driver and ordinal. Returns false if it is switched off or has no compiler. */
bool clf_describe(clf_device *device);

#endif
