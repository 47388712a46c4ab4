#include "runtime/launch.h"

#include "base/error.h"

#include <stdlib.h>

clf_launch *clf_launch_from_task(clf_task *task, clf_error **error) {
    clf_fleet *fleet = task->operands[0].array.storage->fleet;
    if (!clf_task_seal(task, fleet, error))
        return NULL;
    clf_launch *launch = malloc(sizeof *launch);
    if (!clf_allocated(launch, error)) {
        clf_task_release(task);
        return NULL;
    }
    *launch = (clf_launch){.fleet = clf_fleet_retain(fleet), .task = task};
    return launch;
}

clf_task *clf_launch_task(const clf_launch *launch, clf_error **error) {
    if (!clf_given(launch, "launch", error))
        return NULL;
    if (launch->error) {
        clf_error_share(error, launch->error);
        return NULL;
    }
    return launch->task ? clf_task_retain(launch->task) : launch->make_task(launch, error);
}

void clf_launch_tile(clf_launch *launch, size_t steps) {
    if (launch)
        launch->fixed_steps = steps;
}

void clf_launch_release(clf_launch *launch) {
    if (!launch)
        return;
    if (launch->task)
        clf_task_release(launch->task);
    else
        launch->clear(launch);
    clf_error_release(launch->error);
    clf_fleet_release(launch->fleet);
    free(launch);
}
