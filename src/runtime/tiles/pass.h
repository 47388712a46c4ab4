/* Launching a tile's passes on buffers that are ready. */
#ifndef CLF_RUNTIME_TILES_PASS_H
#define CLF_RUNTIME_TILES_PASS_H

#include "runtime/tiles/binding.h"

typedef struct clf_passes {
    const clf_task *task;
    const clf_tile_plan *plan;
    const clf_binding *bindings; /* They follow the tile's list of buffers. */
    const cl_program *programs;
    const void *values;   /* The job's. */
    clf_traffic *traffic; /* Counts the panels that are loaded and stored. */
    bool is_prepared;     /* The scratch that tiles share has been filled. */
} clf_passes;

bool clf_enqueue_passes(const clf_passes *passes, clf_lane *lane, clf_error **error);

#endif
