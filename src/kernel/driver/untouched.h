/* A launch as a task of one step, which runs the kernel just as it was written, on whole buffers.
 */
#ifndef CLF_KERNEL_DRIVER_UNTOUCHED_H
#define CLF_KERNEL_DRIVER_UNTOUCHED_H

#include "kernel/driver/driver_kernel.h"
#include "runtime/task.h"

typedef struct {
    /* If it is NULL, every buffer that can be written is taken to be, and the job must be pinned to
     * the lead device. */
    const clf_kernel *analysed;
    /* Or NULL. It is one byte that the task writes, so that it runs in order with all others that
     * do. */
    clf_storage *token;
    const clf_device *like; /* As for a task. */
} clf_untouched_request;

/* The task leaves out the call's values, so that it serves launches that differ only in those. Each
 * job needs them as this writes them. It returns their size, and with no `to` does only that. */
size_t clf_untouched_values(const clf_driver_call *call, void *to);

clf_task *clf_untouched_task(clf_driver_kernel *kernel, const clf_driver_call *call,
                             clf_untouched_request request, clf_error **error);

#endif
