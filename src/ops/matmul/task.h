/* A product as a task. */
#ifndef CLF_OPS_MATMUL_TASK_H
#define CLF_OPS_MATMUL_TASK_H

#include "ops/matmul/problem.h"
#include "runtime/task.h"

/* Returns a task that is not yet sealed, for a product that has been settled. */
clf_task *clf_product_task(const clf_product *product, clf_error **error);

#endif
