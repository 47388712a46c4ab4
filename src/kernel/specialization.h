/* Whether each device runs a user's kernel as written, or a specialization: the same kernel with
 * tuned values for some macros.
 *
 * Only running it can show that a macro's value is right, so a stored value serves only launches
 * like the one that it was tuned on. */
#ifndef CLF_KERNEL_SPECIALIZATION_H
#define CLF_KERNEL_SPECIALIZATION_H

#include "kernel/task.h"

/* Writes the name of a tuning subject: the kernel's name, the hash, and `what` is tuned. */
void clf_kernel_subject(const clf_kernel *kernel, uint64_t hash, const char *what,
                        char subject[CLF_SUBJECT_BYTES]);

/* Writes the subject for a launch's macros. Its hash covers everything but the arrays' contents. */
void clf_macros_subject(const clf_kernel_launch *launch, char subject[CLF_SUBJECT_BYTES]);

/* Looks up each device's specialization, and widens the task's alignment to suit them all.
 * `op->declared` must be filled in. */
bool clf_specializations_choose(clf_kernel_task *op, const clf_kernel_launch *launch,
                                clf_error **error);

/* Whether their local sizes make the smallest tile too large for a device that has room for one
 * work-group of the kernel as written. */
bool clf_specializations_leave_no_room(const clf_kernel_task *op);

/* The kernel that the device runs: its specialization if it has one. */
static inline const clf_kernel *clf_kernel_on(const clf_kernel_task *op, const clf_traits *device) {
    return op->specializations && op->specializations[device->index]
               ? op->specializations[device->index]
               : op->kernel;
}

#endif
