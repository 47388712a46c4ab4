#include "compiler.h"

#include <CL/cl.h>

#define MAX_PLATFORMS 8

static cl_context contexts[MAX_PLATFORMS];

int hold_compilers(void **state) {
    cl_platform_id platforms[MAX_PLATFORMS] = {0};
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, NULL) != CL_SUCCESS)
        return -1;
    for (unsigned i = 0; i < MAX_PLATFORMS && platforms[i]; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            contexts[i] = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    }
    return 0;
}

int release_compilers(void **state) {
    for (unsigned i = 0; i < MAX_PLATFORMS; i++)
        if (contexts[i])
            clReleaseContext(contexts[i]);
    return 0;
}
