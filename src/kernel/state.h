/* A kernel that changes a variable at program scope. Each build on each device has its own copy of
 * that, so all the kernel's jobs must have one device and one build. */
#ifndef CLF_KERNEL_STATE_H
#define CLF_KERNEL_STATE_H

#include "kernel/kernel.h"
#include "runtime/launch.h"

/* The device that the kernel's launches are pinned to, or CLF_ANY_DEVICE if it has no state. */
int clf_state_device(const clf_kernel *kernel);

/* As clf_kernel_task_new, but it refuses a launch that needs another build than the first did. */
clf_task *clf_state_task_new(const clf_launch *launch, clf_error **error);

#endif
