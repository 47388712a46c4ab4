/* A chain as a task. */
#ifndef CLF_OPS_FILTER_CHAIN_H
#define CLF_OPS_FILTER_CHAIN_H

#include "ops/filter/task.h"

/* The task's operands. */
enum {
    CLF_FILTER_SRC,
    CLF_FILTER_DST
};

/* The task is not sealed. The chain has no step whose level is still to be found. */
clf_task *clf_chain_task(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                         clf_error **error);

/* As clf_filter_init, for the first `count` steps, which are not all. They leave their result
 * packed in the buffer CLF_FILTER_RESULT. */
bool clf_chain_init_first(clf_filter_task *op, const clf_chain *chain, unsigned count,
                          const clf_array *src, const clf_array *dst, clf_error **error);

#endif
