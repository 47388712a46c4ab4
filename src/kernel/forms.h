/* Which form of a user's kernel each device runs: the kernel itself, or one with tuned macros.
 *
 * Only a run can show that a macro's value is right, so a stored one serves no launch but the one
 * that it was tuned on. */
#ifndef CLF_KERNEL_FORMS_H
#define CLF_KERNEL_FORMS_H

#include "kernel/task.h"

/* Names a subject of tuning that has to do with the kernel. */
void clf_kernel_subject(const clf_kernel *kernel, uint64_t hash, const char *what,
                        char subject[CLF_SUBJECT_BYTES]);

/* The subject covers all of the launch but the arrays' contents. */
void clf_forms_subject(const clf_kernel_launch *launch, char subject[CLF_SUBJECT_BYTES]);

/* Sets the forms of a task that has its declaration, and widens its grain and alignment to suit. */
bool clf_forms_choose(clf_kernel_task *op, const clf_kernel_launch *launch, clf_error **error);

/* Whether a finished task's forms leave some device no room for a tile, where `grain` would. */
bool clf_forms_crowd_out(const clf_kernel_task *op, size_t grain);

static inline const clf_kernel *clf_form_on(const clf_kernel_task *op, const clf_traits *device) {
    return op->forms && op->forms[device->index] ? op->forms[device->index] : op->kernel;
}

#endif
