/* What Linux says of a card, by its PCI address. CLFLEET_SYSFS stands another folder in for /sys.
 */
#ifndef CLF_DEVICE_SYSFS_H
#define CLF_DEVICE_SYSFS_H

#include <clfleet/device.h>

clf_display clf_sysfs_display(const char *pci);

/* The percentage of its time that it is busy, or -1. */
int clf_sysfs_busy(const char *pci);

#endif
