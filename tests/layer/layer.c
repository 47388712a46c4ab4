#include "layer.h"

#include <pthread.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define MOST 16

const cl_icd_dispatch *layer_next;

static cl_device_id devices[MOST];
static cl_uint device_count;

cl_int layer_answer(const void *data, size_t bytes, size_t room, void *value, size_t *size) {
    if (value && room < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

static void list_devices(void) {
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    layer_next->clGetPlatformIDs(MOST, platforms, &count);
    for (cl_uint i = 0, found; i < count && i < MOST && device_count < MOST; i++)
        if (!layer_next->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST - device_count,
                                        devices + device_count, &found))
            device_count += found;
}

int layer_place(cl_device_id device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_devices);
    for (cl_uint i = 0; i < device_count && i < MOST; i++)
        if (devices[i] == device)
            return (int)i;
    return -1;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return layer_answer(&version, sizeof version, param_value_size, param_value,
                        param_value_size_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    static cl_icd_dispatch table;
    layer_next = target_dispatch;
    layer_set_entries(&table);
    *num_entries_ret =
        num_entries < sizeof table / sizeof(void *) ? num_entries : sizeof table / sizeof(void *);
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
