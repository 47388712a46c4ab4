/* Timing what a device can do. */
#ifndef CLF_DEVICE_MEASURE_H
#define CLF_DEVICE_MEASURE_H

#include "device/device.h"

#include <clfleet/fleet.h>

bool clf_measure_device(clf_device *device, clf_measure measure, double *value, clf_error **error);

#endif
