/* Launching a tile's passes on buffers that are ready. */
#ifndef CLF_RUNTIME_PASS_H
#define CLF_RUNTIME_PASS_H

#include "runtime/task.h"

typedef struct {
    cl_mem memory;
    size_t starts[CLF_MAX_PIECES]; /* The byte of `memory` at which each piece starts. */
} clf_bound;

/* `buffers` is the tile's list. */
bool clf_enqueue_passes(const clf_task *task, const clf_tile_plan *plan, const clf_bound *buffers,
                        clf_lane *lane, const cl_program *programs, clf_error **error);

#endif
