/* What a check runs on: one device, with a buffer for each array that stays from tile to tile and
 * is larger than any tile should need. It holds one plane, or a part of one.
 *
 * Ranges here are bytes of that plane, and items are work-items along the cut. The first error
 * sticks to the rig, and later calls then do nothing. */
#ifndef CLF_KERNEL_CHECK_RIG_H
#define CLF_KERNEL_CHECK_RIG_H

#include "base/mirror.h"
#include "device/wraps.h"
#include "kernel/check/poison.h"
#include "kernel/task.h"

typedef struct {
    const clf_array_use *use;
    const clf_operand *operand;
    clf_range extent; /* What the buffer holds. */

    /* Each has the extent's size. */
    char *initial;  /* What the kernel should find. */
    char *expected; /* What the unsplit run left. */
    char *actual;   /* What was last read back. */

    cl_mem memory;
    size_t lead, bytes; /* Of the buffer: before the extent, and in all. */

    /* The buffer has a pad on each side of the extent. On a CPU, where a stray access would crash
     * the process, it also lies at its place in a mirror of the whole array. */
    size_t pad;
    char *outside; /* The poison that the pads hold, and then room to read a pad back. */
    clf_mirror mirror;
    clf_wrap *wrap; /* Of the mirror. */
} clf_rig_array;

typedef struct {
    const clf_kernel_task *op;
    clf_lane lane;
    clf_variant variant;
    cl_program program;
    size_t plane;
    clf_range items; /* The work-items that are checked. */
    unsigned count;
    clf_rig_array arrays[CLF_MAX_ARRAYS];
    clf_buffer *borrowed[CLF_MAX_ARRAYS];
    clf_error *error;
} clf_rig;

static inline bool clf_rig_is_changed(const clf_rig_array *array) {
    return array->use->written || array->use->clobbered;
}

/* Whether a check there sees an access however far it is from a part. */
static inline bool clf_rig_mirrors(const clf_device *device) {
    return device->traits.kind == CLF_DEVICE_CPU;
}

/* Whether the device has room to check `items`, within `bytes`. */
bool clf_rig_fits(const clf_kernel_task *op, clf_device *device, clf_range items, size_t bytes);

/* Reads the inputs. Close the rig whatever happens. */
void clf_rig_open(clf_rig *rig, const clf_kernel_task *op, clf_device *device, size_t plane,
                  clf_range items);
void clf_rig_close(clf_rig *rig, clf_error **error);

/* `data` is in use until the next clf_rig_read. */
void clf_rig_write(clf_rig *rig, const clf_rig_array *array, clf_range range, const char *data);
void clf_rig_restore(clf_rig *rig, const clf_rig_array *array, clf_range range);
void clf_rig_run(clf_rig *rig, clf_range items);

/* Waits for all that came before. Returns where the range is in `actual`. */
const char *clf_rig_read(clf_rig *rig, const clf_rig_array *array, clf_range range);
void clf_rig_wait(clf_rig *rig);

void clf_rig_fill_poison(const clf_rig_array *array, clf_poison poison, char *block, size_t bytes);
void clf_rig_poison_outside(clf_rig *rig, const clf_rig_array *array, clf_poison poison);
bool clf_rig_written_outside(clf_rig *rig, const clf_rig_array *array);

#endif
