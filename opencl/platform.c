#include "platform.h"

#include "base/host.h"
#include "device/drivers.h"
#include "fleet.h"

#define EXPORTED __attribute__((visibility("default")))

#define ALL_TYPES                                                                                  \
    (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |                            \
     CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)

cl_icd_dispatch icd_dispatch;
struct _cl_platform_id icd_platform = {ICD_HANDLE(ICD_PLATFORM)};
struct _cl_device_id icd_device = {ICD_HANDLE(ICD_DEVICE)};
icd_engine engine;

static atomic_bool has_engine;

static void fill_dispatch(void) {
#define ENTER(name) icd_dispatch.cl##name = icd_##name;
    ICD_FUNCTIONS(ENTER)
    icd_add_absent(&icd_dispatch);
}

static void start_engine(void) {
    const clf_platform_fleet *opened = clf_platform_open();
    if (!opened)
        return;
    clf_fleet *fleet = opened->fleet;
    engine.fleet = fleet;
    engine.lead = opened->lead;
    engine.memory = (size_t)sysconf(_SC_PHYS_PAGES) * clf_page_bytes();
    engine.events = (clf_events){fleet, CLF_BRIEF_LOCK, .changed = PTHREAD_COND_INITIALIZER};
    has_engine = clf_dispatcher_init(&engine.dispatcher, fleet, engine.lead, opened->tile, NULL);
}

void clf_platform_settle(void) {
    if (has_engine)
        clf_events_update(&engine.events);
}

cl_int icd_status_of(const clf_error *error) {
    return clf_error_code(error) == CLF_ERROR_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                                     : CL_OUT_OF_RESOURCES;
}

cl_int icd_GetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (platforms ? !room : !count)
        return CL_INVALID_VALUE;
    pthread_once(&once, fill_dispatch);
    if (platforms)
        *platforms = &icd_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int icd_GetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                           size_t *size) {
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    const icd_query query = {room, value, size};
    if (platform && platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return icd_answer_text(query, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return icd_answer_text(query, "OpenCL 3.0 " CLF_PLATFORM_NAME " " CLF_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return ICD_ANSWER(query, cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return icd_answer_text(query, CLF_PLATFORM_NAME);
    case CL_PLATFORM_EXTENSIONS:
        return icd_answer_text(query, extension.name);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return icd_answer(query, &extension, sizeof extension);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ICD_ANSWER(query, cl_ulong, 0);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return icd_answer_text(query, "CLFLEET");
    default:
        return CL_INVALID_VALUE;
    }
}

/* Programs hard-code a type, so the device is of every type that can run OpenCL C. */
cl_int icd_GetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                        cl_device_id *devices, cl_uint *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (platform && platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    if (!type || (type != CL_DEVICE_TYPE_ALL && type & ~(cl_device_type)ALL_TYPES))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? !room : !count)
        return CL_INVALID_VALUE;
    pthread_once(&once, start_engine);
    bool is_found = has_engine && type != CL_DEVICE_TYPE_CUSTOM;
    if (devices && is_found)
        *devices = &icd_device;
    if (count)
        *count = is_found;
    return is_found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int icd_check_devices(cl_uint count, const cl_device_id *devices) {
    if (!count != !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != &icd_device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_int icd_UnloadCompiler(void) {
    return CL_SUCCESS;
}

cl_int icd_UnloadPlatformCompiler(cl_platform_id platform) {
    return platform == &icd_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

/* Loaders ask for these two before they have a platform. */
void *icd_GetExtensionFunctionAddress(const char *name) {
    if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return __extension__(void *) icd_GetPlatformIDs;
    return name && strcmp(name, "clGetPlatformInfo") == 0 ? __extension__(void *)
                                                                icd_GetPlatformInfo
                                                          : NULL;
}

void *icd_GetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    return platform == &icd_platform ? icd_GetExtensionFunctionAddress(name) : NULL;
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                       cl_uint *num_platforms) {
    return icd_GetPlatformIDs(num_entries, platforms, num_platforms);
}
