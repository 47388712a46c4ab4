/* For libraries that replace an OpenCL call through LD_PRELOAD. Unlike a layer, that works with any
 * loader: NVIDIA's has no layers. */
#ifndef TESTS_LAYER_PRELOAD_H
#define TESTS_LAYER_PRELOAD_H

#include <CL/cl.h>
#include <dlfcn.h>

/* Declares `pointer` as the loader's own function. RTLD_NEXT would miss it in Python, which keeps
 * the libraries of an extension out of the global scope. */
#define FIND_IN_LOADER(function, pointer)                                                          \
    __typeof__(function) *(pointer);                                                               \
    *(void **)&(pointer) = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function)

#endif
