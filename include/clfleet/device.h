/* What a device is. Devices come from clf_fleet_device; they and their strings live as long as
 * the fleet. */
#ifndef CLFLEET_DEVICE_H
#define CLFLEET_DEVICE_H

#include <clfleet/api.h>

typedef struct clf_device clf_device;

typedef enum {
    CLF_DEVICE_CPU = 0,
    CLF_DEVICE_GPU = 1,
    CLF_DEVICE_ACCELERATOR = 2,
    CLF_DEVICE_SIMULATOR = 3,
} clf_device_kind;

CLF_API const char *clf_device_name(const clf_device *device);
CLF_API const char *clf_device_platform(const clf_device *device);
CLF_API clf_device_kind clf_device_type(const clf_device *device);
CLF_API unsigned clf_device_compute_units(const clf_device *device);

/* The device's global memory, in bytes. */
CLF_API uint64_t clf_device_memory(const clf_device *device);

/* Whether the fleet's selector chose it. Only such devices get work. */
CLF_API bool clf_device_selected(const clf_device *device);

/* Its cl_device_id, for queries of your own. */
CLF_API struct _cl_device_id *clf_device_id(const clf_device *device);

#endif
