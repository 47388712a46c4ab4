#include "kernel/driver/proved.h"

#include "base/error.h"
#include "kernel/diagnostics.h"
#include "kernel/task.h"

#include <stdlib.h>
#include <string.h>

static bool set_argument(clf_setting *setting, const clf_given_argument *given, bool is_written,
                         clf_error **error) {
    size_t bytes = clf_range_size(given->bytes);
    setting->is_null = given->kind == CLF_GIVEN_NULL;
    setting->bytes = given->size;
    if (given->storage) {
        setting->in = (clf_array){given->storage, given->bytes, CLF_U8, 1, .shape = {bytes}};
        clf_storage_retain(given->storage);
    }
    if (given->storage && is_written) {
        setting->out = setting->in;
        clf_storage_retain(given->storage);
    }
    if (!given->value)
        return true;
    if (!clf_allocated(setting->value = malloc(given->size), error))
        return false;
    memcpy(setting->value, given->value, given->size);
    return true;
}

static clf_kernel_launch *new_launch(clf_kernel *kernel, const clf_driver_call *call,
                                     clf_error **error) {
    const clf_grid *grid = &call->grid;
    clf_kernel_launch *launch =
        (clf_kernel_launch *)clf_launch_new(kernel, grid->dimensions, grid->global, error);
    if (!launch)
        return NULL;
    if (grid->local[0])
        clf_launch_local(&launch->launch, grid->local);
    clf_launch_global_offset(&launch->launch, grid->offset);
    launch->wide_index = launch->is_untyped = true;
    atomic_flag_test_and_set(&launch->warned);
    for (unsigned i = 0; i < call->count; i++)
        set_argument(&launch->settings[i], &call->arguments[i], clf_call_writes(call, kernel, i),
                     &launch->launch.error);
    return launch;
}

static void explain(const clf_kernel_launch *launch, const clf_kernel_task *op,
                    char why[CLF_MAX_WHY]) {
    const clf_analysed_launch analysed = {launch, &op->declared, op->analysis->verdict};
    FILE *out = fmemopen(why, CLF_MAX_WHY, "w");
    if (out && clf_has_reason_not_to_split(&analysed))
        clf_put_reason(&analysed, out);
    else if (out)
        fputs("its range is too small to cut", out);
    if (out)
        fclose(out);
    else
        snprintf(why, CLF_MAX_WHY, "it is not safe to split");
    why[CLF_MAX_WHY - 1] = 0;
}

clf_task *clf_proved_task(const clf_driver_kernel *kernel, const clf_driver_call *call,
                          char why[CLF_MAX_WHY]) {
    clf_error *error = NULL;
    clf_kernel_launch *launch = new_launch(kernel->analysed, call, &error);
    clf_task *task = launch ? clf_launch_task(&launch->launch, &error) : NULL;
    const clf_kernel_task *op = (const clf_kernel_task *)task;
    *why = 0;
    if (!task)
        snprintf(why, CLF_MAX_WHY, "%s", clf_error_message(error));
    else if (!op->analysis->verdict->is_split)
        explain(launch, op, why);
    clf_launch_release(launch ? &launch->launch : NULL);
    clf_error_release(error);
    if (!task || op->analysis->verdict->is_split || !op->analysis->verdict->obstacle)
        return task;
    clf_task_release(task);
    return NULL;
}

bool clf_proved_is_narrow(const clf_task *task) {
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++)
        if (clf_operand_written(o) && 2 * clf_operand_bytes(o) <= clf_range_size(o->array.bytes))
            return true;
    return false;
}

double clf_proved_copied_bytes(const clf_task *task, const clf_device *lead) {
    double bytes = 0;
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++)
        if (o->off_slab && !o->untiled && !(o->not_rebased && lead->traits.shares_memory))
            bytes += (double)clf_operand_bytes(o) * (1 + clf_operand_written(o));
    return bytes;
}
