/* Which physical device a driver's device is, and whether `auto` takes it. */
#ifndef CLF_PLAN_IDENTITY_H
#define CLF_PLAN_IDENTITY_H

#include <clfleet/device.h>

#define CLF_MAX_DEVICES 256
#define CLF_VENDOR_NVIDIA 0x10de
#define CLF_VENDOR_INTEL 0x8086

typedef struct {
    char name[256], platform[256];
    char pci[24];  /* As sysfs writes it, or "". */
    char uuid[40]; /* Or "". */
    clf_device_kind kind;
    unsigned vendor;  /* Its PCI id. */
    unsigned driver;  /* The same for all the devices of one platform. */
    unsigned ordinal; /* The number of devices before it on its platform. */
    bool emulated;    /* A simulator or a software rasteriser: right, but very slow. */
    bool faulty;      /* Its driver failed to describe it. */
    bool outdated;    /* Its driver is older than OpenCL 1.2, and can build no kernel of ours. */
    char chip[256];   /* If `name` is a board's, the driver's own name, such as "gfx1030". Or "". */
} clf_identity;

static inline bool clf_identity_is_usable(const clf_identity *device) {
    return !device->faulty && !device->outdated;
}

/* CL_DEVICE_NAME, which is what stored programs, speeds and tuning know the device by. */
static inline const char *clf_identity_own_name(const clf_identity *device) {
    return *device->chip ? device->chip : device->name;
}

/* Orders devices as they are numbered, whatever the loader's order: cards by address, then CPUs,
 * then what is emulated. */
int clf_identity_compare(const clf_identity *a, const clf_identity *b);

/* These take devices in that order. */

/* Returns the device that stands for the same card or CPU through a better driver, or -1. */
int clf_identity_twin(const clf_identity *devices, unsigned index);

typedef struct {
    bool taken;
    char why[96];
} clf_auto_choice;

clf_auto_choice clf_identity_verdict(const clf_identity *devices, unsigned index);

#endif
