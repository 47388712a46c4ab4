/* A launch of a user's kernel: all that its setters have been told. */
#ifndef CLF_KERNEL_SETTINGS_H
#define CLF_KERNEL_SETTINGS_H

#include "kernel/kernel.h"
#include "runtime/launch.h"

#include <clfleet/launch.h>

/* For one parameter. */
typedef struct {
    clf_array in, out; /* Each holds its storage, or has none. */
    void *value;
    size_t bytes; /* Of the value, or of local memory, or 0 if neither is set. */
    bool is_null;

    bool split, summed, per_group;
    size_t stride; /* Or 0. */
    size_t offset, before, after;
} clf_setting;

typedef struct {
    clf_launch launch;
    clf_kernel *kernel;
    unsigned dimensions, axis;
    size_t global[3], local[3]; /* Past the last dimension both are 1. `local` may be all zeros. */
    size_t offset[3];
    size_t planes;
    bool has_axis, wide_index, trusts;
    /* Its arrays are OpenCL's buffers. So its jobs are ordered by their footprints, an update takes
     * no copy, a write just outside one is no error, and no stored tuning changes the program's
     * macros. */
    bool is_untyped;
    /* If it is set, every device runs this, whatever has been stored. */
    const clf_kernel *specialization;
    atomic_flag warned;
    clf_setting settings[];
} clf_kernel_launch;

/* Whether they are the same bytes of memory, or of one stream. */
static inline bool clf_arrays_are_same(const clf_array *a, const clf_array *b) {
    return clf_range_size(a->bytes) == clf_range_size(b->bytes) &&
           clf_storage_use(a->storage, a->bytes, false).addresses.begin ==
               clf_storage_use(b->storage, b->bytes, false).addresses.begin;
}

/* Returns the launch as what it is, or NULL if it is a built-in operation. */
clf_kernel_launch *clf_as_kernel_launch(const clf_launch *launch);

/* Returns a launch with the same settings, which warns of nothing. */
clf_kernel_launch *clf_kernel_launch_copy(const clf_kernel_launch *launch, clf_error **error);

#endif
