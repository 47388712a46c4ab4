/* A chain as a task. A tile goes through the stages a chunk of steps at a time, so that what lies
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

typedef struct {
    clf_task task;
    clf_geometry geometry;
    clf_border border;
    clf_stages stages;
    clf_argument arguments[][CLF_STAGE_ARGUMENTS]; /* For each stage. */
} clf_filter_task;

/* The task is not sealed. */
clf_filter_task *clf_filter_task_new(const clf_chain *chain, const clf_array *src,
                                     const clf_array *dst, clf_error **error);

#endif
