#include "runtime/task.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static bool check_stream(const clf_task *task, const clf_operand *operand, clf_error **error) {
    const clf_storage *storage = operand->array.storage;
    if (operand->written != (storage->kind == CLF_STORAGE_WRITER)) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` is a stream that cannot be %s", operand->name,
                 operand->written ? "written" : "read");
        return false;
    }
    if (task->steps && storage->bytes / task->steps % storage->row_bytes) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the stream `%s` has rows of %zu bytes, but the operation's rows have %zu",
                 operand->name, storage->row_bytes, storage->bytes / task->steps);
        return false;
    }
    return true;
}

static bool check_operands(const clf_task *task, clf_error **error) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (clf_storage_is_stream(operand->array.storage) && !check_stream(task, operand, error))
            return false;
        for (unsigned j = 0; j < i; j++) {
            const clf_operand *other = &task->operands[j];
            clf_use a = clf_operand_use(operand), b = clf_operand_use(other);
            const char *fault = NULL;
            if (operand->array.storage->fleet != other->array.storage->fleet)
                fault = "belong to different fleets";
            else if (clf_uses_conflict(&a, 1, &b, 1))
                fault = "overlap";
            if (fault) {
                CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`%s` and `%s` %s", other->name, operand->name,
                         fault);
                return false;
            }
        }
    }
    return true;
}

clf_launch *clf_launch_from_task(clf_task *task, clf_error **error) {
    task->references = 1;
    for (unsigned i = 0; i < task->operand_count; i++)
        clf_storage_retain(task->operands[i].array.storage);
    clf_launch *launch = malloc(sizeof *launch);
    if (!clf_allocated(launch, error) || !check_operands(task, error)) {
        free(launch);
        clf_task_release(task);
        return NULL;
    }
    *launch = (clf_launch){clf_fleet_retain(task->operands[0].array.storage->fleet), task, 0};
    return launch;
}

void clf_launch_tile(clf_launch *launch, size_t steps) {
    if (launch)
        launch->fixed_steps = steps;
}

void clf_launch_release(clf_launch *launch) {
    if (!launch)
        return;
    clf_task_release(launch->task);
    clf_fleet_release(launch->fleet);
    free(launch);
}

clf_task *clf_task_retain(clf_task *task) {
    atomic_fetch_add(&task->references, 1);
    return task;
}

void clf_task_release(clf_task *task) {
    if (atomic_fetch_sub(&task->references, 1) > 1)
        return;
    for (unsigned i = 0; i < task->operand_count; i++)
        clf_storage_release(task->operands[i].array.storage);
    free(task);
}

void clf_task_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                   clf_tile_plan *plan) {
    memset(plan, 0, sizeof *plan);
    task->plan(task, device, steps, plan);
    for (unsigned i = 0; i < task->operand_count; i++)
        plan->regions[i] = clf_region_map(plan->regions[i], 1, task->operands[i].array.bytes.begin);
}
