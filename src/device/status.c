/* What a device is doing for others, which OpenCL does not say. */
#include "device/device.h"
#include "device/nvml.h"
#include "device/sysfs.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_on_cpu(const clf_device *device) {
    return device->identity.kind == CLF_DEVICE_CPU || device->identity.emulated;
}

static bool has_nvml(const clf_device *device) {
    return device->identity.vendor == CLF_VENDOR_NVIDIA;
}

clf_display clf_device_display(const clf_device *device) {
    const char *pci = device->identity.pci;
    if (is_on_cpu(device) || !*pci)
        return is_on_cpu(device) ? CLF_DISPLAY_NO : CLF_DISPLAY_UNKNOWN;
    clf_display display = clf_sysfs_display(pci);
    if (display == CLF_DISPLAY_YES || !has_nvml(device))
        return display;
    /* NVIDIA's X driver can run a screen behind the kernel's back. */
    clf_display active = clf_nvml_read(pci).display;
    return active == CLF_DISPLAY_UNKNOWN ? display : active;
}

int clf_device_busy(const clf_device *device) {
    const char *pci = device->identity.pci;
    double load;
    if (is_on_cpu(device) && getloadavg(&load, 1) == 1)
        return (int)clf_min((size_t)(100 * load / (double)sysconf(_SC_NPROCESSORS_ONLN)), 100);
    if (!*pci)
        return -1;
    return has_nvml(device) ? clf_nvml_read(pci).busy : clf_sysfs_busy(pci);
}
