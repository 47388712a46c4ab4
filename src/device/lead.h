/* The lead is the one device for work that has to stay in one place. */
#ifndef CLF_DEVICE_LEAD_H
#define CLF_DEVICE_LEAD_H

#include "device/device.h"

/* The selected device with the highest peak, where real hardware comes before emulators. */
clf_device *clf_lead_among(clf_device *devices, unsigned count);

#endif
