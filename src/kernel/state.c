#include "kernel/state.h"

#include "base/error.h"
#include "device/lead.h"
#include "kernel/task.h"

#include <string.h>

int clf_state_device(const clf_kernel *kernel) {
    if (!(kernel->flags & CLF_CHANGES_GLOBAL))
        return CLF_ANY_DEVICE;
    return (int)clf_lead_among(kernel->fleet->devices, kernel->fleet->device_count)->index;
}

/* PoCL makes a build of its own for each local size. */
static bool keeps_build(const clf_kernel_task *op, const clf_device *device, clf_error **error) {
    clf_variant variant;
    if (!clf_task_variant(&op->task, device, &variant, error))
        return false;
    const size_t *local = op->declared.space.local;
    const char *options = variant.program.options;
    uint64_t build = clf_hash(clf_hash(0, local, 3 * sizeof *local), options, strlen(options)) | 1;
    uint64_t first = 0;
    if (atomic_compare_exchange_strong(&op->kernel->state_build, &first, build) || first == build)
        return true;
    CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
             "`%s` changes a variable at program scope, and this launch would not see what earlier "
             "ones left there. Keep their range and local size, or keep the value in an array",
             op->kernel->signature->name);
    return false;
}

clf_task *clf_state_task_new(const clf_launch *launch, clf_error **error) {
    clf_task *task = clf_kernel_task_new(launch, error);
    const clf_kernel_task *op = (const clf_kernel_task *)task;
    int device = task ? clf_state_device(op->kernel) : CLF_ANY_DEVICE;
    if (device == CLF_ANY_DEVICE || keeps_build(op, &launch->fleet->devices[device], error))
        return task;
    clf_task_release(task);
    return NULL;
}
