/* Stages as a task. A tile goes through them a chunk of slices at a time, so that what lies between
 * them stays small. Each stage makes the chunk and the halo that the later ones need.
 *
 * On a device that has no room for a few whole slices, the tile goes a block at a time instead. */
#ifndef CLF_OPS_FILTER_TASK_H
#define CLF_OPS_FILTER_TASK_H

#include "ops/filter/stages.h"
#include "plan/cut.h"

/* The scratch buffers. Slots lie in the first two by turns. */
enum {
    CLF_FILTER_SLOTS = CLF_SCRATCH,
    CLF_FILTER_SPARE = CLF_SCRATCH + 2,
    CLF_FILTER_COUNTERS,
    CLF_FILTER_RESULT, /* It takes the place of the outputs, in a task with passes of its own. */
    CLF_FILTER_FREE_SCRATCH,
};

/* The ways in which a slice is cut: between its planes, and along y and x. */
#define CLF_LAYERS CLF_Z

/* How one device takes a tile. */
typedef struct {
    clf_tile_layout layout;
    clf_cut cuts[3]; /* For CLF_IN_BLOCKS. */
} clf_division;

typedef struct clf_filter_task {
    clf_task task;
    clf_geometry geometry;
    clf_stages stages;
    /* If not 0, a tile is one chunk, and each of its blocks ends with so many passes that another
     * file makes. */
    unsigned own_passes;
    clf_division *divisions; /* For each device, or NULL if none needs blocks. */
    /* Those of each stage in each layout, and then of each value's copy to or from a block. */
    clf_argument *arguments;
    unsigned argument_room;          /* In each of those lists. */
    struct clf_filter_task *fused;   /* The same work in fewer stages, for GPUs; or NULL. */
    struct clf_filter_task *general; /* The same work in general stages; or NULL. */
} clf_filter_task;

/* The values that come from or go to a buffer: the inputs, and then the outputs or the result. */
static inline unsigned clf_filter_ports(const clf_filter_task *op) {
    return op->own_passes ? op->stages.value_count - op->stages.count + 1 : op->task.operand_count;
}

/* The task is not sealed. */
clf_task *clf_filter_task_new(const clf_recipe *recipe, clf_error **error);

/* For a task that adds passes of its own. `op` is the start of a struct of `bytes`, which starts as
 * zeros but for `own_passes`. */
bool clf_filter_init(clf_filter_task *op, size_t bytes, const clf_recipe *recipe,
                     clf_error **error);

void clf_filter_program(const clf_task *task, const clf_traits *device, unsigned index,
                        clf_program_source *source);
void clf_filter_clear(clf_task *task);

#endif
