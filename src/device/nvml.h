/* What NVIDIA's management library says of a card, if it is installed. */
#ifndef CLF_DEVICE_NVML_H
#define CLF_DEVICE_NVML_H

#include <clfleet/device.h>

typedef struct {
    clf_display display;
    int busy; /* A percentage, or -1. */
} clf_nvml_status;

clf_nvml_status clf_nvml_read(const char *pci);

#endif
