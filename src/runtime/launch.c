#include "runtime/launch.h"

#include "base/error.h"

#include <stdlib.h>

clf_launch *clf_launch_from_task(clf_task *task, clf_error **error) {
    return clf_launch_of(task->operands[0].array.storage->fleet, task, error);
}

clf_launch *clf_launch_of(clf_fleet *fleet, clf_task *task, clf_error **error) {
    if (!clf_task_seal(task, fleet, error))
        return NULL;
    clf_launch *launch = malloc(sizeof *launch);
    if (!clf_allocated(launch, error)) {
        clf_task_release(task);
        return NULL;
    }
    *launch =
        (clf_launch){.fleet = clf_fleet_retain(fleet), .device = CLF_ANY_DEVICE, .task = task};
    return launch;
}

static clf_task *usual_task(const clf_launch *launch, clf_error **error) {
    if (!clf_given(launch, "launch", error))
        return NULL;
    if (launch->error) {
        clf_error_share(error, launch->error);
        return NULL;
    }
    clf_task *task = launch->task, *none = NULL;
    if (task)
        return clf_task_retain(task);
    /* A task with copies may hold memory that is only for one job. */
    task = launch->make_task(launch, error);
    if (task && !task->copy_count &&
        !atomic_compare_exchange_strong(&((clf_launch *)launch)->task, &none,
                                        clf_task_retain(task)))
        clf_task_release(task);
    return task;
}

clf_task *clf_launch_joint_task(const clf_launch *launch, clf_error **error) {
    clf_task *task = usual_task(launch, error);
    if (!task || !task->joint_refusal || !launch->make_joint_task)
        return task;
    clf_task_release(task);
    return launch->make_joint_task(launch, error);
}

clf_task *clf_launch_task(const clf_launch *launch, clf_error **error) {
    clf_task *task = usual_task(launch, error);
    for (unsigned i = 0; task && i < task->operand_count; i++) {
        if (task->operands[i].array.is_spread) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                     "`%s` is spread over processes, so they must run the launch together, as "
                     "clf_mpi_run does",
                     task->operands[i].name);
            clf_task_release(task);
            return NULL;
        }
    }
    return task;
}

void clf_launch_change(clf_launch *launch) {
    if (launch->task)
        clf_task_release(atomic_exchange(&launch->task, NULL));
}

void clf_launch_pin(clf_launch *launch, int device) {
    if (!launch)
        return;
    const clf_device *found = clf_fleet_device(launch->fleet, (unsigned)device);
    if (device == CLF_ANY_DEVICE || (found && found->selected))
        launch->device = device;
    else
        CLF_FAIL(&launch->error, CLF_ERROR_ARGUMENT,
                 "the launch is pinned to device %d, which is not one that the fleet selected",
                 device);
}

void clf_launch_tile(clf_launch *launch, size_t steps) {
    if (launch)
        launch->fixed_steps = steps;
}

void clf_launch_release(clf_launch *launch) {
    if (!launch)
        return;
    clf_launch_change(launch);
    if (launch->clear)
        launch->clear(launch);
    clf_error_release(launch->error);
    clf_fleet_release(launch->fleet);
    free(launch);
}
