/* A program's launch as the task of a user's kernel, which runs by its footprints. */
#ifndef CLF_KERNEL_DRIVER_PROVED_H
#define CLF_KERNEL_DRIVER_PROVED_H

#include "kernel/driver/task_cache.h"

/* Returns the task, or NULL if the launch had better run untouched. Either way it says in `why`
 * what keeps the launch whole, if anything does. The kernel has been analysed. */
clf_task *clf_proved_task(const clf_driver_kernel *kernel, const clf_driver_call *call,
                          char why[CLF_MAX_WHY]);

/* Whether it leaves most of some buffer that it writes to other jobs. */
bool clf_proved_is_narrow(const clf_task *task);

/* The bytes that its tiles copy through the host, where the untouched kernel would copy none. */
double clf_proved_copied_bytes(const clf_task *task, const clf_device *lead);

#endif
