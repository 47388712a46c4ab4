/* The work-groups of a user's kernel on each device. If the kernel can't tell what they are, their
 * shape is a tuning config. */
#ifndef CLF_KERNEL_GROUPS_H
#define CLF_KERNEL_GROUPS_H

#include "kernel/task.h"

/* The task must have its specializations and its work. */
void clf_groups_add_config(clf_kernel_task *op);

/* The range, with what the device's specialization and the tuning config say of its work-groups. */
clf_space clf_groups_space(const clf_kernel_task *op, const clf_traits *device);

#endif
