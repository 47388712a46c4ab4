/* The one device. It answers as the lead device does, but for its memory, its version, and the
 * features that the platform lacks. */
#include "platform.h"

#include <fnmatch.h>
#include <stdio.h>

/* The extensions and features that pass through: those of the kernel language, and plain queries.
 */
static const char *const offered[] = {
    "cl_khr_icd",
    "cl_*_fp16",
    "cl_*_fp64",
    "cl_khr_*int32_*_atomics",
    "cl_khr_int64_*_atomics",
    "cl_khr_byte_addressable_store",
    "cl_khr_3d_image_writes",
    "cl_khr_device_uuid",
    "cl_khr_pci_bus_info",
    "cl_khr_integer_dot_product",
    "cl_khr_extended_bit_ops",
    "cl_khr_expect_assume",
    "cl_*_device_attribute_query",
    "cl_nv_compiler_options",
    "cl_nv_pragma_unroll",
    "cl_amd_media_ops*",
    "cl_amd_printf",
    "cl_amd_popcnt",
    "cl_amd_vec3",
    "cl_intel_subgroups*",
    "cl_intel_required_subgroup_size",
    "__opencl_c_int64",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_integer_dot_product_*",
};

#define NUMBER(name, type, value)                                                                  \
    { name, sizeof(type), value }
#define NONE(name)                                                                                 \
    { name, 0, 0 }
#define EMPTY_TEXT(name) NUMBER(name, char, 0)

/* The answers that never change. Each is the first `size` bytes of `value`, which is little-endian.
 */
static const struct {
    cl_device_info name;
    size_t size;
    uint64_t value;
} fixed[] = {
    NUMBER(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    NUMBER(CL_DEVICE_EXECUTION_CAPABILITIES, cl_bitfield, CL_EXEC_KERNEL),
    NUMBER(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_bitfield,
           CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    NUMBER(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1000),
    NUMBER(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1),
    NUMBER(CL_DEVICE_PARENT_DEVICE, cl_device_id, 0),
    NUMBER(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    NUMBER(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property, 0),
    NUMBER(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_bitfield, 0),
    NONE(CL_DEVICE_PARTITION_TYPE),
    EMPTY_TEXT(CL_DEVICE_BUILT_IN_KERNELS),
    NONE(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),
    EMPTY_TEXT(CL_DEVICE_IL_VERSION),
    NONE(CL_DEVICE_ILS_WITH_VERSION),
    NUMBER(CL_DEVICE_SVM_CAPABILITIES, cl_bitfield, 0),
    NUMBER(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield,
           CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP),
    NUMBER(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield,
           CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
               CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP),
    NUMBER(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
    NUMBER(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    NUMBER(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    NUMBER(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_bitfield, 0),
    NUMBER(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_bitfield, 0),
    NUMBER(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    NUMBER(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0),
    NUMBER(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0),
    NUMBER(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    NUMBER(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, 0),
    NUMBER(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, 0),
    NUMBER(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 0),
    NUMBER(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, 0),
    NUMBER(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, 0),
    NUMBER(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_FALSE),
};

static bool is_offered(const char *name) {
    for (size_t i = 0; i < CLF_COUNT(offered); i++)
        if (fnmatch(offered[i], name, 0) == 0)
            return true;
    return false;
}

/* Returns the lead's answer, to be freed, with zeros after it. It is empty if the lead has none. */
static void *ask_lead(cl_device_info name, size_t *size) {
    if (clGetDeviceInfo(engine.lead->id, name, 0, NULL, size) != CL_SUCCESS)
        *size = 0;
    void *answer = calloc(*size + 1, 1);
    if (answer && *size)
        clGetDeviceInfo(engine.lead->id, name, *size, answer, NULL);
    return answer;
}

/* Both lists are made from the lead's string of names, which a driver of any version has. */
static cl_int list_extensions(icd_query query, bool has_versions) {
    size_t size, count = 0;
    char *names = ask_lead(CL_DEVICE_EXTENSIONS, &size), *text = calloc(size + 2, 1), *end = text,
         *rest;
    cl_name_version *list = calloc(size / strlen("cl_x_y") + 1, sizeof *list);
    for (char *name = names && text && list ? strtok_r(names, " ", &rest) : NULL; name;
         name = strtok_r(NULL, " ", &rest)) {
        if (!is_offered(name))
            continue;
        end += sprintf(end, count ? " %s" : "%s", name);
        list[count].version = CL_MAKE_VERSION(1, 0, 0);
        snprintf(list[count++].name, sizeof list->name, "%s", name);
    }
    cl_int status = !names || !text || !list ? CL_OUT_OF_HOST_MEMORY
                    : has_versions           ? icd_answer(query, list, count * sizeof *list)
                                             : icd_answer_text(query, text);
    free(names);
    free(text);
    free(list);
    return status;
}

static cl_int list_features(icd_query query) {
    size_t size, count = 0;
    cl_name_version *list = ask_lead(CL_DEVICE_OPENCL_C_FEATURES, &size);
    for (size_t i = 0; list && i < size / sizeof *list; i++)
        if (is_offered(list[i].name))
            list[count++] = list[i];
    cl_int status = list ? icd_answer(query, list, count * sizeof *list) : CL_OUT_OF_HOST_MEMORY;
    free(list);
    return status;
}

static bool lead_knows(cl_device_info name) {
    return clGetDeviceInfo(engine.lead->id, name, 0, NULL, &(size_t){0}) == CL_SUCCESS;
}

static cl_int list_languages(icd_query query) {
    static const cl_name_version languages[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                                {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                                {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                                {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};
    return icd_answer(query, languages,
                      sizeof languages -
                          (lead_knows(CL_DEVICE_OPENCL_C_FEATURES) ? 0 : sizeof *languages));
}

/* Programs key their caches of binaries by this, and must keep ours apart from the lead's own. */
static cl_int name_driver(icd_query query) {
    size_t size;
    char *own = ask_lead(CL_DRIVER_VERSION, &size), *text = NULL;
    cl_int status = own && asprintf(&text, "%s clfleet %s", own, CLF_VERSION) >= 0
                        ? CL_SUCCESS
                        : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS) {
        status = icd_answer_text(query, text);
        free(text);
    }
    free(own);
    return status;
}

cl_int icd_GetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                         size_t *size) {
    const icd_query query = {room, value, size};
    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    for (size_t i = 0; i < CLF_COUNT(fixed); i++)
        if (fixed[i].name == name)
            return icd_answer(query, &fixed[i].value, fixed[i].size);
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return icd_answer_pointer(query, &icd_platform);
    case CL_DEVICE_VERSION:
        return icd_answer_text(query, "OpenCL 3.0 clfleet " CLF_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION:
        return icd_answer_text(query, "OpenCL C 1.2 ");
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        return icd_answer_text(query, "v0000-01-01-00");
    case CL_DRIVER_VERSION:
        return name_driver(query);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return list_languages(query);
    case CL_DEVICE_OPENCL_C_FEATURES:
        return list_features(query);
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return list_extensions(query, name == CL_DEVICE_EXTENSIONS_WITH_VERSION);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ICD_ANSWER(query, cl_ulong, engine.memory);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        if (!lead_knows(name))
            return ICD_ANSWER(query, size_t, engine.lead->traits.simd_width);
        break;
    default:
        break;
    }
    return clGetDeviceInfo(engine.lead->id, name, room, value, size);
}

cl_int icd_RetainDevice(cl_device_id device) {
    return device == &icd_device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int icd_ReleaseDevice(cl_device_id device) {
    return icd_RetainDevice(device);
}

cl_int icd_CreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                            cl_uint room, cl_device_id *devices, cl_uint *count) {
    (void)properties, (void)room, (void)devices, (void)count;
    return device == &icd_device ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}
