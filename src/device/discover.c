#include "device/discover.h"

#include "base/error.h"
#include "base/host.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 256

#define QUERY(id, name, value) clGetDeviceInfo(id, name, sizeof(value), &(value), NULL)

/* PoCL 3 shows no device to a thread that arrives while another is starting it up. */
static pthread_mutex_t driver_start_lock = PTHREAD_MUTEX_INITIALIZER;

static clf_device_kind kind_of(cl_device_type type) {
    /* Oclgrind claims to be everything at once. */
    if ((type & CL_DEVICE_TYPE_CPU) && (type & CL_DEVICE_TYPE_GPU))
        return CLF_DEVICE_SIMULATOR;
    if (type & CL_DEVICE_TYPE_CPU)
        return CLF_DEVICE_CPU;
    return type & CL_DEVICE_TYPE_GPU ? CLF_DEVICE_GPU : CLF_DEVICE_ACCELERATOR;
}

static clf_kernel_shape shape_for(const clf_traits *traits) {
    /* llvmpipe silently ends a work-item's loops after 65,535 iterations in all, which rules out
     * the CPU shape. */
    if (traits->emulated)
        return CLF_SHAPE_PLAIN;
    return traits->kind == CLF_DEVICE_CPU ? CLF_SHAPE_CPU : CLF_SHAPE_GPU;
}

/* A query that fails leaves a zero, which always means the cautious choice. */
static clf_traits read_traits(cl_device_id id, const char *name) {
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;
    cl_device_fp_config f32 = 0, f64 = 0;
    cl_uint units = 0, megahertz = 0, floats = 0, address_bits = 0;
    cl_ulong memory = 0, max_buffer = 0, local_memory = 0, constant_memory = 0;
    size_t max_group = 0, max_items[8] = {0};
    QUERY(id, CL_DEVICE_TYPE, type);
    QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    QUERY(id, CL_DEVICE_SINGLE_FP_CONFIG, f32);
    QUERY(id, CL_DEVICE_DOUBLE_FP_CONFIG, f64);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz);
    QUERY(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, floats);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer);
    QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, local_memory);
    QUERY(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_memory);
    QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group);
    QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items);
    QUERY(id, CL_DEVICE_ADDRESS_BITS, address_bits);

    clf_traits traits = {
        .kind = kind_of(type),
        .has_f64 = f64 != 0,
        .has_wide_ids = address_bits >= 64,
        .has_fma = (f32 & CL_FP_FMA) != 0,
        .compute_units = units,
        .megahertz = megahertz,
        .vector_bytes = floats * (unsigned)sizeof(cl_float),
        .memory = memory,
        .max_buffer = max_buffer,
        .local_memory = local_memory,
        .constant_memory = constant_memory,
        .max_group = max_group,
        .max_items = {max_items[0], max_items[1], max_items[2]},
        /* PoCL keeps private memory on its threads' stacks, and crashes if it does not fit. */
        .private_memory = clf_min(clf_host_stack_bytes() / 2, 4 * CLF_MIB),
    };
    traits.emulated = traits.kind == CLF_DEVICE_SIMULATOR || strstr(name, "llvmpipe");
    traits.shares_memory = unified || traits.kind == CLF_DEVICE_CPU;
    traits.shape = shape_for(&traits);
    return traits;
}

static bool is_set(const char *variable, const char *value) {
    const char *actual = getenv(variable);
    return actual && strcmp(actual, value) == 0;
}

/* These let one CPU run what other devices run. */
static void apply_switches(clf_traits *traits) {
    if (is_set("CLFLEET_FORCE_COPY", "1"))
        traits->shares_memory = false;
    if (is_set("CLFLEET_KERNELS", "gpu"))
        traits->shape = CLF_SHAPE_GPU;
    if (is_set("CLFLEET_KERNELS", "plain"))
        traits->shape = CLF_SHAPE_PLAIN;
    if (is_set("CLFLEET_KERNELS", "narrow"))
        traits->vector_bytes = 32;
}

static bool is_usable(cl_device_id id) {
    cl_bool available = CL_FALSE, compiles = CL_FALSE;
    QUERY(id, CL_DEVICE_AVAILABLE, available);
    QUERY(id, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    return available && compiles;
}

static clf_key identify(const clf_device *device) {
    static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                           CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS};
    char text[8192] = "";
    clGetPlatformInfo(device->platform_id, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
    clf_key key = clf_key_add((clf_key){0}, text);
    for (size_t i = 0; i < CLF_COUNT(facts); i++) {
        clGetDeviceInfo(device->id, facts[i], sizeof text - 1, text, NULL);
        key = clf_key_add(key, text);
    }
    return key;
}

static bool describe(clf_device *device, unsigned platform, unsigned ordinal) {
    char name[1024] = "", platform_name[1024] = "";
    clGetDeviceInfo(device->id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    clGetPlatformInfo(device->platform_id, CL_PLATFORM_NAME, sizeof platform_name - 1,
                      platform_name, NULL);
    device->name = strdup(name);
    device->platform = strdup(platform_name);
    device->identity = identify(device);
    device->traits = read_traits(device->id, name);
    device->traits.platform = platform;
    device->traits.ordinal = ordinal;
    apply_switches(&device->traits);
    clf_device_init(device);
    return device->name && device->platform;
}

typedef struct {
    cl_platform_id platform_id;
    cl_device_id id;
    unsigned platform, ordinal;
} sighting;

static unsigned list_devices(sighting *seen, cl_uint *platform_count) {
    cl_platform_id platforms[MAX_PLATFORMS];
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, platform_count) != CL_SUCCESS)
        *platform_count = 0;
    unsigned count = 0;
    for (unsigned p = 0; p < clf_min(*platform_count, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint found = 0;
        /* A platform that fails, or has no device, must not hide the others. */
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &found))
            continue;
        for (unsigned d = 0; d < clf_min(found, MAX_DEVICES) && count < MAX_DEVICES; d++) {
            /* Two .icd files may name one driver. */
            bool repeated = false;
            for (unsigned i = 0; i < count; i++)
                repeated |= seen[i].id == ids[d];
            if (!repeated && is_usable(ids[d]))
                seen[count++] = (sighting){platforms[p], ids[d], p, d};
        }
    }
    return count;
}

clf_device *clf_discover(unsigned *count, clf_error **error) {
    sighting seen[MAX_DEVICES];
    cl_uint platform_count = 0;
    pthread_mutex_lock(&driver_start_lock);
    unsigned found = list_devices(seen, &platform_count);
    pthread_mutex_unlock(&driver_start_lock);
    if (!found) {
        CLF_FAIL(error, CLF_ERROR_NO_DEVICE,
                 "%s: install your GPU vendor's OpenCL driver, or PoCL for the CPU "
                 "(apt install pocl-opencl-icd)%s",
                 platform_count ? "no OpenCL driver here has a device" : "no OpenCL driver found",
                 platform_count ? "; if PoCL is installed, set POCL_CACHE_DIR to a writable folder"
                                : "");
        return NULL;
    }

    clf_device *devices = calloc(found, sizeof *devices);
    if (!clf_allocated(devices, error))
        return NULL;
    bool described = true;
    for (unsigned i = 0; i < found; i++) {
        devices[i] = (clf_device){.index = i, .platform_id = seen[i].platform_id, .id = seen[i].id};
        described &= describe(&devices[i], seen[i].platform, seen[i].ordinal);
    }
    if (!clf_allocated(described ? devices : NULL, error)) {
        for (unsigned i = 0; i < found; i++)
            clf_device_destroy(&devices[i]);
        free(devices);
        return NULL;
    }
    *count = found;
    return devices;
}
