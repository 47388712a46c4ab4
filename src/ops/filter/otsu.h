/* A chain with Otsu's threshold is a job of several rounds. For each such step, probes find the
 * range of what comes before it and then its histogram. The last round runs the whole chain. */
#ifndef CLF_OPS_FILTER_OTSU_H
#define CLF_OPS_FILTER_OTSU_H

#include "ops/filter/steps.h"
#include "runtime/task.h"

/* The place of the first step whose level is still to be found, or the chain's count. */
unsigned clf_otsu_first(const clf_chain *chain);

/* The first round's task, which is not sealed. */
clf_task *clf_otsu_task(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                        clf_error **error);

#endif
