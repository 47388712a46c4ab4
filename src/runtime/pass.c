#include "runtime/pass.h"

static cl_long4 element_starts(const clf_bound *bound, clf_type type) {
    cl_long4 starts = {{0}};
    for (unsigned p = 0; p < CLF_MAX_PIECES; p++)
        starts.s[p] = (cl_long)(bound->starts[p] / clf_type_size(type));
    return starts;
}

static bool enqueue(const clf_task *task, const clf_tile_plan *plan, const clf_pass *pass,
                    const clf_bound *buffers, clf_lane *lane, cl_program program,
                    clf_error **error) {
    clf_kernel_argument arguments[CLF_MAX_ARGUMENTS];
    cl_long4 numbers[CLF_MAX_ARGUMENTS];
    for (unsigned i = 0; i < pass->argument_count; i++) {
        const clf_argument *argument = &pass->arguments[i];
        const clf_bound *bound = &buffers[clf_task_place(task, argument->buffer)];
        switch (argument->kind) {
        case CLF_ARGUMENT_VALUE:
            arguments[i] = (clf_kernel_argument){argument->value, argument->size};
            break;
        case CLF_ARGUMENT_FRAME:
            arguments[i] = (clf_kernel_argument){pass->frame, argument->size};
            break;
        case CLF_ARGUMENT_BUFFER:
            arguments[i] = (clf_kernel_argument){&bound->memory, sizeof(cl_mem)};
            break;
        case CLF_ARGUMENT_STARTS:
            numbers[i] = element_starts(bound, task->operands[argument->buffer].array.type);
            arguments[i] = (clf_kernel_argument){&numbers[i], sizeof(cl_long4)};
            break;
        case CLF_ARGUMENT_SHIFT:
            numbers[i].s[0] = (cl_long)bound->starts[0] - (cl_long)plan->indices[argument->buffer];
            arguments[i] = (clf_kernel_argument){&numbers[i], sizeof(cl_long)};
            break;
        }
    }
    return clf_lane_launch(lane, program, pass->kernel, &pass->grid, arguments,
                           pass->argument_count, error);
}

bool clf_enqueue_passes(const clf_task *task, const clf_tile_plan *plan, const clf_bound *buffers,
                        clf_lane *lane, const cl_program *programs, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < plan->pass_count; i++) {
        clf_pass room;
        const clf_pass *pass = clf_task_pass(task, &lane->device->traits, plan, i, &room);
        ok = !pass->kernel ||
             enqueue(task, plan, pass, buffers, lane, programs[pass->program], error);
    }
    return ok;
}
