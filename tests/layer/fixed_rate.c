/* When preloaded, gives every device a clock rate of 1234 MHz. PoCL reports a core's rate at the
 * moment that it starts, which differs between processes. */
#include "preload.h"

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    FIND_IN_LOADER(clGetDeviceInfo, next);
    cl_int status = next(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_DEVICE_MAX_CLOCK_FREQUENCY && param_value)
        *(cl_uint *)param_value = 1234;
    return status;
}
