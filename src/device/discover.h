/* Finding the devices of every platform. */
#ifndef CLF_DEVICE_DISCOVER_H
#define CLF_DEVICE_DISCOVER_H

#include "device/device.h"

/* Returns the usable devices, at least one, in the order of clf_identity_compare. The caller
 * destroys each and frees the array. */
clf_device *clf_discover(unsigned *count, clf_error **error);

#endif
