#include "runtime/tiles/pass.h"

static cl_long4 find_starts(const clf_binding *binding, size_t element) {
    cl_long4 starts = {{0}};
    for (unsigned i = 0; i < clf_binding_boxes(binding); i++)
        starts.s[i] = (cl_long)(clf_binding_on_device(binding, i).offset / element);
    return starts;
}

/* Where a panel is in a copy of its operand's region that starts at `start`. */
static clf_byte_box locate_panel(const clf_binding *binding, const clf_panel *panel, size_t start,
                                 bool is_packed) {
    const clf_byte_box *box = &binding->region->boxes[panel->within];
    start = clf_region_locate(binding->region, panel->within, start, is_packed).offset;
    if (is_packed && clf_box_levels(box))
        return clf_box_pack_part(box, &panel->box, start);
    clf_byte_box found = panel->box;
    found.offset += start;
    return found;
}

static cl_long4 find_panel(const clf_binding *binding, const clf_panel *panel, size_t element) {
    clf_byte_box box = binding->panel_bytes ? clf_box_pack(&panel->box, 0)
                                            : locate_panel(binding, panel, binding->start,
                                                           clf_binding_is_packed(binding));
    cl_long4 numbers = {{(cl_long)(box.offset / element)}};
    for (unsigned i = 0; i < CLF_BOX_LEVELS; i++)
        numbers.s[i + 1] = (cl_long)(box.levels[i].pitch / element);
    return numbers;
}

static bool move_panels(const clf_passes *passes, const clf_pass *pass, bool stores, clf_lane *lane,
                        clf_error **error) {
    const clf_binding *bindings = passes->bindings;
    size_t end = clf_min(passes->task->operand_count, pass->first_panel + CLF_MAX_PANELS);
    /* The host may pack a panel at once, while an earlier download is still under way. */
    if (!stores && pass->awaits_stores && !clf_lane_finish(lane, error))
        return false;
    for (unsigned i = pass->first_panel; i < end; i++) {
        const clf_panel *panel = &pass->panels[i - pass->first_panel];
        if (!bindings[i].panel_bytes || !(stores ? panel->stores : panel->loads))
            continue;
        const clf_binding *host = stores ? &bindings[i] : clf_binding_source(&bindings[i]);
        clf_host_span span = clf_binding_on_host(host, 0);
        span.box = locate_panel(host, panel, 0, host->is_staged);
        if (!(stores ? clf_download(lane, bindings[i].memory, 0, span, error)
                     : clf_upload(lane, span, bindings[i].memory, 0, error)))
            return false;
        clf_traffic *traffic = passes->traffic;
        *(stores ? &traffic->out : &traffic->in) += clf_box_size(&span.box);
    }
    return true;
}

static size_t element_of(const clf_task *task, const clf_argument *argument) {
    return clf_type_size(task->operands[argument->buffer].array.type);
}

static bool enqueue(const clf_passes *passes, const clf_pass *pass, clf_lane *lane,
                    clf_error **error) {
    const clf_task *task = passes->task;
    cl_program program = passes->programs[pass->program];
    clf_kernel_argument arguments[CLF_MAX_ARGUMENTS];
    cl_long4 numbers[CLF_MAX_ARGUMENTS];
    for (unsigned i = 0; i < pass->argument_count; i++) {
        const clf_argument *argument = &pass->arguments[i];
        const clf_binding *binding = &passes->bindings[clf_task_place(task, argument->buffer)];
        switch (argument->kind) {
        case CLF_ARGUMENT_VALUE:
            arguments[i] = (clf_kernel_argument){argument->value, argument->size};
            break;
        case CLF_ARGUMENT_FRAME:
            arguments[i] = (clf_kernel_argument){pass->frame, argument->size};
            break;
        case CLF_ARGUMENT_BUFFER:
            arguments[i] = (clf_kernel_argument){&binding->memory, sizeof(cl_mem)};
            break;
        case CLF_ARGUMENT_STARTS:
            numbers[i] = find_starts(binding, element_of(task, argument));
            arguments[i] = (clf_kernel_argument){&numbers[i], sizeof(cl_long4)};
            break;
        case CLF_ARGUMENT_SHIFT:
            numbers[i].s[0] = (cl_long)(binding->start - binding->index + argument->offset);
            arguments[i] = (clf_kernel_argument){&numbers[i], sizeof(cl_long)};
            break;
        case CLF_ARGUMENT_PANEL:
            numbers[i] = find_panel(binding, &pass->panels[argument->buffer - pass->first_panel],
                                    element_of(task, argument));
            arguments[i] = (clf_kernel_argument){&numbers[i], argument->size};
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

bool clf_enqueue_passes(const clf_passes *passes, clf_lane *lane, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < passes->plan->pass_count; i++) {
        clf_pass room;
        const clf_pass *pass =
            clf_task_pass(passes->task, &lane->device->traits, passes->plan, i, &room);
        if (passes->task->enqueue)
            ok = passes->task->enqueue(passes, lane, error);
        else if (pass->kernel && !(pass->prepares && passes->is_prepared))
            ok = move_panels(passes, pass, false, lane, error) &&
                 enqueue(passes, pass, lane, error) && move_panels(passes, pass, true, lane, error);
    }
    return ok;
}
