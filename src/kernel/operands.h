/* The operands and the host's copies that each buffer of a user's kernel needs. */
#ifndef CLF_KERNEL_OPERANDS_H
#define CLF_KERNEL_OPERANDS_H

#include "kernel/task.h"

/* The task must have its declaration, its analysis and its grain. For each buffer, `stand_ins` is
 * set to NULL or to a storage that the caller releases once the task is sealed. */
bool clf_kernel_add_operands(clf_kernel_task *op, const clf_kernel_launch *launch,
                             clf_storage **stand_ins, clf_error **error);

#endif
