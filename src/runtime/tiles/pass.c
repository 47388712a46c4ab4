#include "runtime/tiles/pass.h"

static cl_long4 element_starts(const clf_bound *bound, clf_type type) {
    cl_long4 starts = {{0}};
    for (unsigned p = 0; p < CLF_MAX_PIECES; p++)
        starts.s[p] = (cl_long)(bound->starts[p] / clf_type_size(type));
    return starts;
}

static cl_long2 find_panel(const clf_bound *bound, const clf_panel *panel, clf_type type) {
    size_t size = clf_type_size(type), pitch = bound->source ? panel->width : bound->pitch;
    size_t start = bound->source ? 0 : bound->starts[0] + panel->top * pitch + panel->left;
    return (cl_long2){{(cl_long)(start / size), (cl_long)(pitch / size)}};
}

static clf_host_span cut_panel(const clf_host_span *box, const clf_panel *panel) {
    return (clf_host_span){box->data + panel->top * box->rows.pitch + panel->left,
                           panel->height * panel->width,
                           box->pinned_by,
                           {panel->width, box->rows.pitch},
                           box->may_be_wrapped};
}

static bool move_windows(const clf_task *task, const clf_pass *pass, const clf_bound *buffers,
                         bool stores, clf_lane *lane, clf_error **error) {
    for (unsigned i = 0; i < clf_min(task->operand_count, CLF_MAX_BOXES); i++) {
        const clf_bound *bound = &buffers[i];
        const clf_panel *panel = &pass->panels[i];
        if (!bound->source || !(stores ? panel->stores : panel->loads))
            continue;
        clf_host_span span = cut_panel(stores ? bound->target : bound->source, panel);
        if (!(stores ? clf_download(lane, bound->memory, 0, span, error)
                     : clf_upload(lane, span, bound->memory, 0, error)))
            return false;
        *(stores ? &bound->traffic->out : &bound->traffic->in) += span.bytes;
    }
    return true;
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
        case CLF_ARGUMENT_PANEL:
            numbers[i].lo = find_panel(bound, &pass->panels[argument->buffer],
                                       task->operands[argument->buffer].array.type);
            arguments[i] = (clf_kernel_argument){&numbers[i], sizeof(cl_long2)};
            break;
        }
    }
    clf_grid grid = pass->grid;
    if (pass->is_loose) {
        size_t most = clf_lane_max_group(lane, program, pass->kernel, error);
        if (!most)
            return false;
        clf_grid_shrink(&grid, most);
    }
    return clf_lane_launch(lane, program, pass->kernel, &grid, arguments, pass->argument_count,
                           error);
}

bool clf_enqueue_passes(const clf_task *task, const clf_tile_plan *plan, const clf_bound *buffers,
                        clf_lane *lane, const cl_program *programs, clf_error **error) {
    const clf_buffer *shared = buffers[clf_task_place(task, CLF_SCRATCH)].shared;
    bool ok = true;
    for (unsigned i = 0; ok && i < plan->pass_count; i++) {
        clf_pass room;
        const clf_pass *pass = clf_task_pass(task, &lane->device->traits, plan, i, &room);
        if (!pass->kernel || (pass->prepares && shared && shared->filled))
            continue;
        ok = move_windows(task, pass, buffers, false, lane, error) &&
             enqueue(task, plan, pass, buffers, lane, programs[pass->program], error) &&
             move_windows(task, pass, buffers, true, lane, error);
    }
    return ok;
}
