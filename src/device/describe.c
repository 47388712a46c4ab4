#include "device/describe.h"

#include "base/host.h"

#include <CL/cl_ext.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These are not in the headers for OpenCL 1.2. */
#define PREFERRED_GROUP_MULTIPLE 0x1067
#define PCI_BUS_NV 0x4008
#define PCI_SLOT_NV 0x4009
#define PCI_DOMAIN_NV 0x400A

#define INTEL_CACHE_LINE 64

typedef struct {
    cl_device_id id;
    char extensions[16384];
    bool failed; /* A query that every driver must answer has failed. */
} enquiry;

/* TRY is for a query that a driver need not know, and is true if it does. */
#define TRY(e, name, value) (!clGetDeviceInfo((e)->id, name, sizeof(value), &(value), NULL))
#define ASK(e, name, value) ((e)->failed |= !TRY(e, name, value))
#define ASK_TEXT(e, name, text)                                                                    \
    ((e)->failed |= clGetDeviceInfo((e)->id, name, sizeof(text) - 1, text, NULL) != CL_SUCCESS)

static bool has(const enquiry *e, const char *extension) {
    return strstr(e->extensions, extension) != NULL;
}

static clf_device_kind kind_of(cl_device_type type) {
    /* Oclgrind claims to be everything at once. */
    if ((type & CL_DEVICE_TYPE_CPU) && (type & CL_DEVICE_TYPE_GPU))
        return CLF_DEVICE_SIMULATOR;
    if (type & CL_DEVICE_TYPE_CPU)
        return CLF_DEVICE_CPU;
    return type & CL_DEVICE_TYPE_GPU ? CLF_DEVICE_GPU : CLF_DEVICE_ACCELERATOR;
}

static bool read_address(const enquiry *e, cl_device_pci_bus_info_khr *at) {
    if (has(e, "cl_khr_pci_bus_info") && TRY(e, CL_DEVICE_PCI_BUS_INFO_KHR, *at))
        return true;
    cl_uint bus, slot, domain = 0;
    if (has(e, "cl_nv_device_attribute_query") && TRY(e, PCI_BUS_NV, bus) &&
        TRY(e, PCI_SLOT_NV, slot)) {
        *at = (cl_device_pci_bus_info_khr){TRY(e, PCI_DOMAIN_NV, domain) ? domain : 0, bus,
                                           slot >> 3, slot & 7};
        return true;
    }
    struct {
        cl_uint type; /* 1 is PCI. */
        cl_uchar unused[17], bus, device, function;
    } amd;
    if (!has(e, "cl_amd_device_attribute_query") || !TRY(e, CL_DEVICE_TOPOLOGY_AMD, amd) ||
        amd.type != 1)
        return false;
    *at = (cl_device_pci_bus_info_khr){0, amd.bus, amd.device, amd.function};
    return true;
}

static void read_uuid(const enquiry *e, char *text) {
    cl_uchar bytes[CL_UUID_SIZE_KHR], zeros[CL_UUID_SIZE_KHR] = {0};
    if (!has(e, "cl_khr_device_uuid") || !TRY(e, CL_DEVICE_UUID_KHR, bytes) ||
        memcmp(bytes, zeros, sizeof bytes) == 0)
        return;
    for (unsigned i = 0; i < sizeof bytes; i++)
        text += sprintf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
}

/* ROCm names a card for its chip, as in "gfx1030". */
static void read_board_name(const enquiry *e, clf_identity *identity) {
    char board[sizeof identity->name] = "";
    if (!has(e, "cl_amd_device_attribute_query") ||
        clGetDeviceInfo(e->id, CL_DEVICE_BOARD_NAME_AMD, sizeof board - 1, board, NULL) || !*board)
        return;
    memcpy(identity->chip, identity->name, sizeof identity->chip);
    memcpy(identity->name, board, sizeof board);
}

/* The specification fixes the form of both texts. */
static bool is_outdated(const enquiry *e) {
    char api[1024] = "", language[1024] = "";
    clGetDeviceInfo(e->id, CL_DEVICE_VERSION, sizeof api - 1, api, NULL);
    clGetDeviceInfo(e->id, CL_DEVICE_OPENCL_C_VERSION, sizeof language - 1, language, NULL);
    return !fnmatch("OpenCL 1.[01]*", api, 0) || !fnmatch("OpenCL C 1.[01]*", language, 0);
}

static void read_identity(enquiry *e, cl_platform_id platform, clf_identity *identity) {
    cl_device_type type = 0;
    ASK(e, CL_DEVICE_TYPE, type);
    ASK(e, CL_DEVICE_VENDOR_ID, identity->vendor);
    ASK_TEXT(e, CL_DEVICE_NAME, identity->name);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof identity->platform - 1, identity->platform,
                      NULL);
    read_board_name(e, identity);
    identity->outdated = is_outdated(e);
    identity->kind = kind_of(type);
    identity->emulated =
        identity->kind == CLF_DEVICE_SIMULATOR || strstr(identity->name, "llvmpipe");
    cl_device_pci_bus_info_khr at;
    if (identity->kind != CLF_DEVICE_CPU && read_address(e, &at))
        snprintf(identity->pci, sizeof identity->pci, "%04x:%02x:%02x.%x", at.pci_domain,
                 at.pci_bus & 0xff, at.pci_device & 0xff, at.pci_function & 0xf);
    read_uuid(e, identity->uuid);
}

/* The work-items that a GPU runs in step, or the floats in a CPU's vector. */
static unsigned read_simd_width(const enquiry *e, clf_device_kind kind, unsigned floats) {
    cl_uint width;
    size_t multiple;
    if (kind == CLF_DEVICE_CPU)
        return floats;
    if ((has(e, "cl_nv_device_attribute_query") && TRY(e, CL_DEVICE_WARP_SIZE_NV, width)) ||
        (has(e, "cl_amd_device_attribute_query") && TRY(e, CL_DEVICE_WAVEFRONT_WIDTH_AMD, width)))
        return width;
    return TRY(e, PREFERRED_GROUP_MULTIPLE, multiple) ? (unsigned)multiple : floats;
}

static void read_limits(enquiry *e, clf_traits *traits) {
    cl_ulong memory = 0, max_buffer = 0, local_memory = 0, constant_memory = 0;
    size_t max_items[8] = {0};
    ASK(e, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    ASK(e, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer);
    ASK(e, CL_DEVICE_LOCAL_MEM_SIZE, local_memory);
    ASK(e, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_memory);
    ASK(e, CL_DEVICE_MAX_WORK_GROUP_SIZE, traits->max_group);
    ASK(e, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items);
    traits->memory = memory;
    traits->max_buffer = max_buffer;
    traits->local_memory = local_memory;
    traits->constant_memory = constant_memory;
    memcpy(traits->max_items, max_items, sizeof traits->max_items);
    /* PoCL keeps private memory on its threads' stacks, and crashes if it does not fit. */
    traits->private_memory = clf_min(clf_host_stack_bytes() / 2, 4 * CLF_MIB);
}

static bool is_pocl(const clf_identity *identity) {
    return strcmp(identity->platform, "Portable Computing Language") == 0;
}

static bool is_intel_gpu(const clf_identity *identity) {
    return identity->kind == CLF_DEVICE_GPU && identity->vendor == CLF_VENDOR_INTEL;
}

/* No query tells what a driver wraps without copying. Intel's graphics take whole cache lines, and
 * PoCL's CPUs and the emulators take anything. Others are given what is aligned as a buffer is. */
static void read_wrapping(enquiry *e, const clf_identity *identity, clf_traits *traits) {
    cl_uint bits = 0;
    ASK(e, CL_DEVICE_MEM_BASE_ADDR_ALIGN, bits);
    traits->view_alignment = (unsigned)clf_max(bits / CHAR_BIT, 1);
    if (is_intel_gpu(identity))
        traits->wrap_alignment = traits->wrap_multiple = INTEL_CACHE_LINE;
    else if (!identity->emulated && !(identity->kind == CLF_DEVICE_CPU && is_pocl(identity)))
        traits->wrap_alignment = bits / CHAR_BIT;
}

/* Intel's own driver gives a GPU's execution units as its compute units. Each is as wide as the
 * narrowest sub-group: 8 SIMD lanes, or 16 since Xe2. Mesa counts whole groups of them. */
static unsigned read_eu_width(const enquiry *e, const clf_identity *identity) {
    size_t sizes[8] = {0}, least = 0;
    if (!is_intel_gpu(identity) || strcmp(identity->platform, "rusticl") == 0)
        return 0;
    if (has(e, "cl_intel_required_subgroup_size") && TRY(e, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizes))
        for (size_t i = 0; i < CLF_COUNT(sizes) && sizes[i]; i++)
            least = i ? clf_min(least, sizes[i]) : sizes[i];
    return least >= 16 ? 16 : 8;
}

/* Hopper's `mma` in f64 is known to add its terms in order, which PTX does not promise of others'.
 * On most cards it is also no faster than a multiply-add. */
static bool has_f64_mma(const enquiry *e) {
    cl_uint major;
    return has(e, "cl_nv_device_attribute_query") &&
           TRY(e, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) && major == 9;
}

static clf_traits read_traits(enquiry *e, const clf_identity *identity) {
    cl_bool unified = CL_FALSE;
    cl_device_fp_config f32 = 0, f64 = 0;
    cl_uint floats = 0, address_bits = 0;
    clf_traits traits = {.kind = identity->kind, .ordinal = identity->ordinal};
    ASK(e, CL_DEVICE_SINGLE_FP_CONFIG, f32);
    ASK(e, CL_DEVICE_MAX_COMPUTE_UNITS, traits.compute_units);
    ASK(e, CL_DEVICE_MAX_CLOCK_FREQUENCY, traits.megahertz);
    ASK(e, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, floats);
    ASK(e, CL_DEVICE_ADDRESS_BITS, address_bits);
    read_limits(e, &traits);
    read_wrapping(e, identity, &traits);
    traits.has_f64 = TRY(e, CL_DEVICE_DOUBLE_FP_CONFIG, f64) && f64;
    traits.has_f64_mma = has_f64_mma(e);
    traits.has_wide_ids = address_bits >= 64;
    traits.has_fma = (f32 & CL_FP_FMA) != 0;
    traits.divides_exactly = (f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    traits.vector_bytes = floats * (unsigned)sizeof(cl_float);
    traits.simd_width = read_simd_width(e, traits.kind, floats);
    traits.eu_width = read_eu_width(e, identity);
    traits.shares_memory = traits.kind == CLF_DEVICE_CPU ||
                           (TRY(e, CL_DEVICE_HOST_UNIFIED_MEMORY, unified) && unified);
    traits.errors_stick = has(e, "cl_nv_device_attribute_query");
    traits.needs_like_grids = traits.kind == CLF_DEVICE_CPU && is_pocl(identity);
    traits.shares_buffers = traits.errors_stick || traits.needs_like_grids;
    /* llvmpipe silently ends a work-item's loops after 65,535 iterations in all, which rules out
     * the CPU shape. */
    traits.max_loops = identity->emulated ? 60000 : 0;
    traits.shape = identity->emulated              ? CLF_SHAPE_PLAIN
                   : traits.kind == CLF_DEVICE_CPU ? CLF_SHAPE_CPU
                                                   : CLF_SHAPE_GPU;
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
    if (is_set("CLFLEET_KERNELS", "mma") && traits->kind != CLF_DEVICE_GPU) {
        traits->shape = CLF_SHAPE_GPU;
        traits->has_f64_mma = true;
    }
    if (is_set("CLFLEET_KERNELS", "plain"))
        traits->shape = CLF_SHAPE_PLAIN;
    if (is_set("CLFLEET_KERNELS", "narrow"))
        traits->vector_bytes = 32;
    if (is_set("CLFLEET_KERNELS", "wide"))
        traits->vector_bytes = 64;
}

static void list_features(const enquiry *e, clf_device *device) {
    const clf_traits *traits = &device->traits;
    const char *const words[] = {
        has(e, "cl_khr_fp16") ? " f16" : "",
        traits->has_f64 ? " f64" : "",
        traits->has_fma ? " fma" : "",
        has(e, "cl_khr_int64_base_atomics") ? " atomics64" : "",
        has(e, "cl_khr_subgroups") || has(e, "cl_intel_subgroups") ? " subgroups" : "",
        traits->shares_memory ? " host-memory" : "",
    };
    char list[sizeof device->features] = " ", *end = list;
    for (size_t i = 0; i < CLF_COUNT(words); i++)
        end = stpcpy(end, words[i]);
    memcpy(device->features, list + 1, sizeof list - 1);
}

static clf_key read_driver_key(enquiry *e, const clf_device *device) {
    static const cl_device_info facts[] = {CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    char text[1024] = "";
    clGetPlatformInfo(device->platform_id, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
    clf_key key =
        clf_key_add(clf_key_add((clf_key){0}, text), clf_identity_own_name(&device->identity));
    for (size_t i = 0; i < CLF_COUNT(facts); i++) {
        ASK_TEXT(e, facts[i], text);
        key = clf_key_add(key, text);
    }
    return clf_key_add(key, e->extensions);
}

static void read_driver(enquiry *e, clf_device *device) {
    char version[sizeof device->driver - sizeof device->identity.platform] = "";
    clGetDeviceInfo(e->id, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    snprintf(device->driver, sizeof device->driver, "%s %s", device->identity.platform, version);
}

static uint64_t speed_key(const clf_device *device) {
    const clf_traits *traits = &device->traits;
    const uint64_t facts[] = {traits->ordinal,      traits->compute_units, traits->shares_memory,
                              traits->vector_bytes, traits->shape,         clf_host_cores()};
    return clf_hash(clf_key_add(device->driver_key, device->identity.pci).low, facts, sizeof facts);
}

bool clf_describe(clf_device *device) {
    enquiry e = {.id = device->id};
    cl_bool available = CL_TRUE, compiles = CL_TRUE;
    ASK(&e, CL_DEVICE_AVAILABLE, available);
    ASK(&e, CL_DEVICE_COMPILER_AVAILABLE, compiles);
    ASK_TEXT(&e, CL_DEVICE_EXTENSIONS, e.extensions);
    read_identity(&e, device->platform_id, &device->identity);
    device->traits = read_traits(&e, &device->identity);
    apply_switches(&device->traits);
    list_features(&e, device);
    read_driver(&e, device);
    device->driver_key = read_driver_key(&e, device);
    device->speed_key = speed_key(device);
    device->identity.faulty = e.failed;
    return available && compiles;
}
