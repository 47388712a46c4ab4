/* A launch as OpenCL's own API gives it: a range, and arguments that are untyped bytes. */
#ifndef CLF_KERNEL_DRIVER_CALL_H
#define CLF_KERNEL_DRIVER_CALL_H

#include "plan/grid.h"
#include "runtime/data/storage.h"

#include <string.h>

typedef enum {
    CLF_GIVEN_VALUE,
    CLF_GIVEN_LOCAL,
    CLF_GIVEN_NULL,
    CLF_GIVEN_BUFFER,
    /* The rest exist only on the lead device. */
    CLF_GIVEN_SAMPLER,      /* The value is the driver's object, which must outlast the job. */
    CLF_GIVEN_IMAGE,        /* Likewise. The storage is one byte that stands for it. */
    CLF_GIVEN_BUFFER_IMAGE, /* A buffer that the kernel takes as an image of one dimension. */
} clf_given_kind;

/* All of it but `value` is compared as bytes, so it has no padding, and what is unused is zeros. */
typedef struct {
    const void *value;
    size_t size; /* Of the value or the local memory. For a buffer image, its pixels. */
    clf_storage *storage;
    clf_range bytes;        /* The lead device could make a sub-buffer of them. */
    cl_image_format format; /* Of a buffer image. */
    clf_given_kind kind;
    uint32_t is_read_only; /* It counts unless an analysis says what the kernel writes. */
} clf_given_argument;

typedef struct {
    clf_grid grid; /* Past its last dimension the sizes are 1, but for a `local` of zeros. */
    unsigned count;
    const clf_given_argument *arguments;
} clf_driver_call;

/* The room that a copy of the call's arguments takes, with their values. */
static inline size_t clf_call_bytes(const clf_driver_call *call) {
    size_t bytes = call->count * sizeof *call->arguments;
    for (unsigned i = 0; i < call->count; i++)
        bytes += call->arguments[i].value ? call->arguments[i].size : 0;
    return bytes;
}

static inline clf_driver_call clf_call_copy(const clf_driver_call *call, clf_given_argument *room) {
    char *values = (char *)(room + call->count);
    for (unsigned i = 0; i < call->count; i++) {
        room[i] = call->arguments[i];
        if (!room[i].value)
            continue;
        room[i].value = memcpy(values, room[i].value, room[i].size);
        values += room[i].size;
    }
    return (clf_driver_call){call->grid, call->count, room};
}

static inline double clf_call_items(const clf_driver_call *call) {
    const size_t *global = call->grid.global;
    return (double)global[0] * (double)global[1] * (double)global[2];
}

#endif
