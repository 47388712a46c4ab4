/* What the two tasks of resampling have in common. */
#ifndef CLF_OPS_RESAMPLE_TASK_H
#define CLF_OPS_RESAMPLE_TASK_H

#include "ops/resample/program.h"
#include "runtime/task.h"

/* The operands. Only clf_resample_at has the last. */
enum {
    CLF_RESAMPLE_SRC,
    CLF_RESAMPLE_DST,
    CLF_RESAMPLE_COORDINATES
};

/* Such a task starts with this. */
typedef struct {
    clf_task task;
    clf_resample_geometry geometry;
    clf_resample_types types;
    clf_argument arguments[9]; /* As PARAMETERS in taps.cl. */
} clf_resample_task;

/* Sets all that follows from the geometry and the arrays. `coordinates` may be NULL. It fails if
 * the source is empty, and the output is not. */
bool clf_resample_task_init(clf_resample_task *op, const clf_array *src, const clf_array *dst,
                            const clf_array *coordinates, clf_error **error);

/* Fills in a pass of a kernel that goes through the elements of so many stretches. */
void clf_resample_pass(const clf_resample_task *op, const clf_traits *device, const char *kernel,
                       const clf_stretch *stretches, unsigned count, const clf_block_place *place,
                       clf_pass *pass);

/* A panel of the source or the output, in a region that starts at its byte `first`. `own` has
 * the places along the axes that are cut, which count from the array's start. */
clf_byte_box clf_resample_panel(const clf_resample_task *op, unsigned operand,
                                const clf_stretch *own, size_t first);

#endif
