/* The OpenCL drivers that are registered on this machine, apart from clfleet's own platform.
 *
 * They are those in CLFLEET_DRIVERS, or else in the loaders' variables OCL_ICD_FILENAMES and
 * OCL_ICD_VENDORS. Each holds libraries, .icd files and folders of those, with colons between. An
 * empty entry is the system's folder, which also stands in if they name only clfleet. */
#ifndef CLF_DEVICE_DRIVERS_H
#define CLF_DEVICE_DRIVERS_H

#include "device/opencl.h"

#include <CL/cl_icd.h>

#define CLF_PLATFORM_NAME "clfleet"

/* Every handle starts with its driver's table of functions. */
static inline const cl_icd_dispatch *clf_dispatch_of(const void *handle) {
    return *(const cl_icd_dispatch *const *)handle;
}

typedef bool clf_driver_test(const char *library, void *user);

/* Tests each driver's library, until the test holds for one. */
bool clf_any_driver(clf_driver_test *test, void *user);

/* Opens the drivers without a loader, and leaves them open. Gives up to `most` of their platforms,
 * and returns how many there are. */
cl_uint clf_open_drivers(cl_platform_id *platforms, cl_uint most);

bool clf_is_own_platform(cl_platform_id platform);

#endif
