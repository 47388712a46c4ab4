/* A chain as a task. */
#ifndef CLF_OPS_FILTER_CHAIN_H
#define CLF_OPS_FILTER_CHAIN_H

#include "ops/filter/probe.h"

/* The task's operands. */
enum {
    CLF_FILTER_SRC,
    CLF_FILTER_DST
};

/* The task is not sealed. The chain has no step whose level is still to be found. */
clf_task *clf_chain_task(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                         clf_error **error);

/* As clf_probe_new, for the least and greatest finite values that the first `count` steps give,
 * which are not all. It leaves `dst` to a continuation. */
clf_probe *clf_chain_probe(const clf_chain *chain, unsigned count, const clf_array *src,
                           const clf_array *dst, size_t size, clf_error **error);

#endif
