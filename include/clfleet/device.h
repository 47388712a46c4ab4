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

/* Its driver's name for it, except that one of AMD's cards has its board's name. */
CLF_API const char *clf_device_name(const clf_device *device);

CLF_API const char *clf_device_platform(const clf_device *device);
CLF_API clf_device_kind clf_device_type(const clf_device *device);
CLF_API unsigned clf_device_compute_units(const clf_device *device);
CLF_API unsigned clf_device_clock_mhz(const clf_device *device);

/* The work-items that a GPU runs in step, or the floats in one of a CPU's vectors. */
CLF_API unsigned clf_device_simd_width(const clf_device *device);

/* Those of these words that apply, with spaces between: f16, f64, fma, atomics64, subgroups, and
 * host-memory if kernels work in the host's memory. Later releases may add words. */
CLF_API const char *clf_device_features(const clf_device *device);

/* Its PCI address, such as "0000:01:00.0", and its UUID. Each is "" if the driver gives none. */
CLF_API const char *clf_device_pci(const clf_device *device);
CLF_API const char *clf_device_uuid(const clf_device *device);

typedef enum {
    CLF_DISPLAY_UNKNOWN = 0,
    CLF_DISPLAY_NO = 1,
    CLF_DISPLAY_YES = 2,
} clf_display;

/* Whether it drives a display now. This and the next ask the system, which takes milliseconds. */
CLF_API clf_display clf_device_display(const clf_device *device);

/* The percentage of its time that it is busy for any program, or -1 if that is unknown. A GPU's is
 * of about the last second, and a CPU's of the last minute. */
CLF_API int clf_device_busy(const clf_device *device);

/* A phrase that says why "auto" takes it or leaves it out. */
CLF_API const char *clf_device_why(const clf_device *device);

/* The device's global memory, in bytes. */
CLF_API uint64_t clf_device_memory(const clf_device *device);

/* Whether the fleet's selector chose it. Only such devices get work. */
CLF_API bool clf_device_selected(const clf_device *device);

/* Its cl_device_id, for queries of your own. */
CLF_API struct _cl_device_id *clf_device_id(const clf_device *device);

#endif
