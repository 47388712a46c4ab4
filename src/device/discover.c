#include "device/discover.h"

#include "base/error.h"
#include "device/describe.h"
#include "device/drivers.h"
#include "device/shortage.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Guards the listing of devices: PoCL 3 shows none to a thread that arrives while another is
 * starting it up. */
static pthread_mutex_t driver_start_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    cl_platform_id platform_id;
    cl_device_id id;
    unsigned driver, ordinal;
} listed_device;

/* Two .icd files may name one driver. */
static bool is_among(cl_device_id id, const listed_device *seen, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (seen[i].id == id)
            return true;
    return false;
}

/* Leaves out clfleet's own platform. Under `clfleet exec` the loader shows no other, so the drivers
 * behind it are opened here. */
static cl_uint list_platforms(cl_platform_id platforms[CLF_MAX_DEVICES]) {
    cl_uint count = 0, others = 0;
    if (clGetPlatformIDs(CLF_MAX_DEVICES, platforms, &count) != CL_SUCCESS)
        return 0;
    if (count > CLF_MAX_DEVICES)
        return count;
    for (cl_uint i = 0; i < count; i++)
        if (!clf_is_own_platform(platforms[i]))
            platforms[others++] = platforms[i];
    return count && !others ? clf_open_drivers(platforms, CLF_MAX_DEVICES) : others;
}

/* Returns more than CLF_MAX_DEVICES if there are too many of them, or of platforms. */
static unsigned list_devices(listed_device seen[CLF_MAX_DEVICES], cl_uint *platform_count) {
    cl_platform_id platforms[CLF_MAX_DEVICES];
    *platform_count = list_platforms(platforms);
    if (*platform_count > CLF_MAX_DEVICES)
        return *platform_count;
    unsigned count = 0;
    for (unsigned p = 0; p < *platform_count; p++) {
        cl_device_id ids[CLF_MAX_DEVICES];
        cl_uint found = 0;
        /* A platform that fails, or has no device, must not hide the others. */
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, CLF_MAX_DEVICES, ids, &found) ||
            !found || is_among(ids[0], seen, count))
            continue;
        if (count + found > CLF_MAX_DEVICES)
            return count + found;
        for (unsigned d = 0; d < found; d++)
            seen[count++] = (listed_device){platforms[p], ids[d], p, d};
    }
    return count;
}

static int compare_devices(const void *a, const void *b) {
    return clf_identity_compare(&((const clf_device *)a)->identity,
                                &((const clf_device *)b)->identity);
}

static bool is_pocl(const char *library, void *unused) {
    (void)unused;
    return strstr(library, "libpocl");
}

#define REASON_BYTES 1024

/* The loader passes over a library that it can't open, and keeps no reason. Like the loader, this
 * leaves a driver open. */
static bool fails_to_load(const char *library, void *reason) {
    if (dlopen(library, RTLD_LAZY | RTLD_LOCAL))
        return false;
    snprintf(reason, REASON_BYTES, "%s (%s)", library, dlerror());
    return true;
}

/* The loader's first call starts PoCL's devices, and PoCL aborts if it can't. */
static bool can_start_drivers(clf_error **error) {
    static atomic_bool have_started;
    if (have_started)
        return true;
    clf_shortage shortage = clf_shortage_for_pocl_start();
    if (*shortage.text && clf_any_driver(is_pocl, NULL)) {
        CLF_FAIL(error, shortage.code, "no OpenCL driver could start: %s", shortage.text);
        return false;
    }
    have_started = true;
    return true;
}

static void report_none(bool has_driver, clf_error **error) {
    char reason[REASON_BYTES] = "";
    bool is_unloadable = clf_any_driver(fails_to_load, reason);
    clf_shortage shortage = clf_shortage_behind_discovery(clf_any_driver(is_pocl, NULL));
    bool is_memory = shortage.code == CLF_ERROR_MEMORY;
    if (*shortage.text && (has_driver || is_unloadable || !is_memory))
        CLF_FAIL(error, is_memory ? CLF_ERROR_MEMORY : CLF_ERROR_NO_DEVICE,
                 "no OpenCL driver could start: %s%s%s", shortage.text,
                 is_unloadable ? "; the loader could not open " : "", reason);
    else if (is_unloadable)
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE,
                 "no OpenCL driver here has a device, and the loader could not open %s: repair "
                 "that driver, or install PoCL for the CPU (apt install pocl-opencl-icd)",
                 reason);
    else
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE,
                 "no OpenCL driver %s: install your GPU vendor's OpenCL driver, or PoCL for the "
                 "CPU (apt install pocl-opencl-icd)",
                 has_driver ? "here has a device" : "found");
}

clf_device *clf_discover(unsigned *count, clf_error **error) {
    if (!can_start_drivers(error))
        return NULL;
    listed_device seen[CLF_MAX_DEVICES];
    cl_uint platform_count = 0;
    pthread_mutex_lock(&driver_start_lock);
    unsigned found = list_devices(seen, &platform_count), usable = 0;
    pthread_mutex_unlock(&driver_start_lock);
    if (found > CLF_MAX_DEVICES) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "OpenCL may show %d devices, and as many platforms, and here it shows more",
                 CLF_MAX_DEVICES);
        return NULL;
    }

    clf_device *devices = calloc(clf_max(found, 1), sizeof *devices);
    if (!clf_allocated(devices, error))
        return NULL;
    for (unsigned i = 0; i < found; i++) {
        devices[usable] =
            (clf_device){.platform_id = seen[i].platform_id,
                         .id = seen[i].id,
                         .identity = {.driver = seen[i].driver, .ordinal = seen[i].ordinal}};
        usable += clf_describe(&devices[usable]);
    }
    if (!usable) {
        report_none(platform_count > 0, error);
        free(devices);
        return NULL;
    }
    qsort(devices, usable, sizeof *devices, compare_devices);
    for (unsigned i = 0; i < usable; i++)
        clf_device_init(&devices[i], i);
    *count = usable;
    return devices;
}
