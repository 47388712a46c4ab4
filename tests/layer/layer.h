/* What OpenCL layers share. The loader sends every call through those that OPENCL_LAYERS names. */
#ifndef TESTS_LAYER_LAYER_H
#define TESTS_LAYER_LAYER_H

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300

#include <CL/cl_layer.h>

/* Where a layer passes calls on to. */
extern const cl_icd_dispatch *layer_next;

/* Each layer defines this, to replace entries of its table. */
void layer_set_entries(cl_icd_dispatch *table);

/* Answers a query as a driver would. */
cl_int layer_answer(const void *data, size_t bytes, size_t room, void *value, size_t *size);

/* The place of a device among those of all platforms, in the loader's order, or -1. */
int layer_place(cl_device_id device);

#endif
