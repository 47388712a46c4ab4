/* A chain as a task. A tile goes through the stages a chunk of slices at a time, so that what lies
 * between them stays small. Each stage makes the chunk and the halo that the later ones need. */
#ifndef CLF_OPS_FILTER_TASK_H
#define CLF_OPS_FILTER_TASK_H

#include "ops/filter/stages.h"
#include "runtime/task.h"

enum {
    CLF_FILTER_SRC,
    CLF_FILTER_DST
};

/* As STAGE_PARAMETERS in filter.cl. */
#define CLF_STAGE_ARGUMENTS 8

typedef struct clf_filter_task {
    clf_task task;
    clf_geometry geometry;
    clf_border border;
    clf_stages stages;
    unsigned kept;                                  /* How many stages write to scratch memory. */
    clf_argument (*arguments)[CLF_STAGE_ARGUMENTS]; /* For each stage. */
    struct clf_filter_task *fused; /* The same work in fewer stages, for GPUs; or NULL. */
} clf_filter_task;

/* The task is not sealed. The chain has no step whose level is still to be found. */
clf_task *clf_filter_task_new(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                              clf_error **error);

/* What follows is for tasks that add passes of their own. If `count` is not all of the chain's
 * steps, a tile is one chunk, and the result of those steps stays packed in the buffer
 * clf_filter_result. `op` starts as zeros. */
bool clf_filter_init(clf_filter_task *op, const clf_chain *chain, unsigned count,
                     const clf_array *src, const clf_array *dst, clf_error **error);

static inline unsigned clf_filter_result(const clf_filter_task *op) {
    return CLF_SCRATCH + (op->stages.count - 1) % 2;
}

#define CLF_FILTER_FREE_SCRATCH (CLF_SCRATCH + 4)

const char *clf_filter_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant);
void clf_filter_program(const clf_task *task, const clf_traits *device, unsigned index,
                        clf_program_source *source);
void clf_filter_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan);
void clf_filter_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                     unsigned index, clf_pass *pass);
void clf_filter_clear(clf_task *task);

#endif
