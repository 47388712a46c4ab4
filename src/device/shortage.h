/* What the host may lack for a driver: memory, threads, open files, or room on disk. Drivers blame
 * something else when one runs out, or abort, so these find the true cause. */
#ifndef CLF_DEVICE_SHORTAGE_H
#define CLF_DEVICE_SHORTAGE_H

#include "device/opencl.h"

/* `text` is a clause that names the shortage and its remedy, or "" if none was found. */
typedef struct {
    clf_code code;
    char text[1024];
} clf_shortage;

/* What would keep PoCL from starting its devices. Only ask until it has started them. */
clf_shortage clf_shortage_for_pocl_start(void);

/* What may have kept a driver from loading, or from showing a device. */
clf_shortage clf_shortage_behind_discovery(bool has_pocl);

/* What would keep the device's driver from compiling a program. */
clf_shortage clf_shortage_for_compiler(const clf_device *device);

/* What may have made a compiler fail without naming an error. */
clf_shortage clf_shortage_behind_build(const clf_device *device);

/* Whether the driver has room to take in a program's binary, or to give one out. */
bool clf_has_room_to_load(const clf_device *device, const unsigned char *binary, size_t size);
bool clf_has_room_to_export(const clf_device *device);

#endif
