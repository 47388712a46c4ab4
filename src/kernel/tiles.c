/* What a device needs in order to run some steps of a user's kernel. */
#include "kernel/groups.h"
#include "kernel/specialization.h"

#include <stdio.h>
#include <string.h>

/* Some drivers count a launch's work-items, or its groups, in 32 bits. */
#define MAX_TILE_ITEMS ((size_t)1 << 30)

static bool takes_group(const clf_traits *device, const size_t *local) {
    for (unsigned d = 0; d < 3; d++)
        if (local[d] > device->max_items[d])
            return false;
    return local[0] * local[1] * local[2] <= device->max_group;
}

static const char *refusal(const clf_kernel_task *op, const clf_space *space,
                           const clf_traits *device) {
    const clf_signature *signature = clf_kernel_on(op, device)->signature;
    for (unsigned i = 0; i < signature->count; i++)
        if (signature->parameters[i].components && signature->parameters[i].type == CLF_F64 &&
            !device->has_f64)
            return "has no f64, which the kernel's parameters need";
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        if (signature->parameters[use->parameter].in_constant_memory &&
            use->pattern.bytes > device->constant_memory)
            return "has too little constant memory for a __constant argument: make it __global";
    }
    for (unsigned d = 0; d < 3; d++)
        if (space->global[d] > UINT32_MAX && !device->has_wide_ids)
            return "counts work-items in 32 bits, which is too few for the range";
    if (!takes_group(device, space->local))
        return "does not take a local size that large";
    return signature->local_bytes + op->local_bytes > device->local_memory
               ? "has too little local memory for the kernel"
               : NULL;
}

static void add_layout(const clf_space *space, uint32_t shifted, const clf_layout *layout,
                       clf_program_source *program) {
    char *end = program->options + sizeof program->options, *at = strchr(program->options, 0);
    at += snprintf(
        at, (size_t)(end - at),
        " -DCLF_SHIFTED=%uU -DCLF_DIMENSIONS=%u -DCLF_AXIS=%u -DCLF_PER_PLANE=%d -DCLF_CARRIERS=%u "
        "-DCLF_GUARDED=%d -DCLF_LARGE=%u -DCLF_LONG_DIMENSION=%u -DCLF_HIGH_IN=%u",
        shifted, space->dimensions, space->axis, space->planes > 0, layout->carriers,
        layout->guarded, layout->large, layout->long_dimension, layout->high_in);
    for (unsigned d = 0; d < 3; d++)
        at += snprintf(at, (size_t)(end - at), " -DCLF_SIZE_IN_%u=%u -DCLF_SIZE_%u=%zuUL", d,
                       layout->size_in[d], d,
                       layout->size_in[d] == CLF_IN_BUILD ? space->global[d] : 0);
}

static clf_cost cost_of(const clf_kernel_task *op, const clf_array_use *use,
                        const clf_operand *operand) {
    const clf_pattern *pattern = &use->pattern;
    size_t period = op->declared.space.global[op->declared.space.axis];
    if (operand->not_rebased || (!use->pitch && !pattern->stride))
        return (clf_cost){.fixed = pattern->stride ? 0 : pattern->bytes,
                          .unused = pattern->stride ? pattern->bytes : 0,
                          .shared = operand->whole};
    clf_cost cost = clf_pattern_cost(pattern);
    cost.unused = pattern->stride ? CLF_MAX_ALIGNMENT : 0;
    if (!use->pitch)
        return cost;
    cost.per_step = clf_max(cost.per_step, clf_divide_up(use->pitch, period));
    if (op->task.grain == period)
        cost.fixed = 0;
    else if (use->written)
        cost.fixed +=
            use->pitch - clf_range_size(clf_pattern_range(pattern, (clf_range){0, period}));
    return cost;
}

const char *clf_kernel_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant) {
    const clf_kernel_task *op = (const clf_kernel_task *)task;
    const clf_space own = clf_groups_space(op, device), *space = &own;
    const char *why = refusal(op, space, device);
    if (why)
        return why;
    clf_layout layout = clf_layout_choose(space, device);
    variant->program = clf_kernel_on(op, device)->program;
    add_layout(space, op->shifted, &layout, &variant->program);

    size_t planes = CLF_LARGE_RANGE - 1, most = MAX_TILE_ITEMS / clf_space_step_items(space);
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        const clf_operand *operand = &task->operands[op->arrays[i].tiled];
        variant->buffers[op->arrays[i].tiled] = cost_of(op, use, operand);
        /* The kernel could not be pointed at a second plane, or not in alignment. */
        if (use->pitch && (operand->not_rebased || use->pitch % operand->alignment))
            planes = 1;
    }
    if (task->period && most / task->period >= planes)
        most = planes * task->period;
    variant->max_steps = clf_max(most, task->grain);
    variant->multiple = task->grain == 1 ? layout.local[space->axis] : 0;
    variant->enough_steps = clf_layout_enough_steps(space, &layout, device);
    return NULL;
}

/* The frame is the number of work-items that are not there just to fill a group. */
static void set_pass(const clf_kernel_task *op, clf_grid grid, clf_pass *pass) {
    cl_ulong4 counts = {{grid.global[0], grid.global[1], grid.global[2]}};
    for (unsigned d = 0; d < 3; d++)
        grid.global[d] = clf_round_up(grid.global[d], grid.local[d]);
    *pass = (clf_pass){.kernel = op->kernel->signature->name,
                       .grid = grid,
                       .arguments = op->arguments,
                       .argument_count = op->argument_count};
    memcpy(pass->frame, &counts, sizeof counts);
}

void clf_kernel_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan) {
    const clf_kernel_task *op = (const clf_kernel_task *)task;
    const clf_space own = clf_groups_space(op, device), *space = &own;
    size_t period = space->global[space->axis];
    size_t first = steps.begin / period, last = (steps.end - 1) / period;
    clf_range items = {0, period};
    if (first == last)
        items = (clf_range){steps.begin - first * period, steps.end - first * period};

    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        clf_range bytes = clf_pattern_range(&use->pattern, items);
        if (use->pitch && use->written)
            bytes = (clf_range){items.begin ? bytes.begin : 0,
                                items.end < period ? bytes.end : use->pitch};
        clf_region region = clf_region_of(
            (clf_range){bytes.begin + first * use->pitch, bytes.end + last * use->pitch});
        if (!region.count)
            continue;
        unsigned tiled = op->arrays[i].tiled;
        for (unsigned o = tiled - (task->operands[tiled].access == CLF_SEEDED); o <= tiled; o++) {
            plan->regions[o] = region;
            plan->indices[o] = bytes.begin;
        }
    }

    clf_layout layout = clf_layout_choose(space, device);
    clf_grid grids[CLF_MAX_GRIDS];
    plan->pass_count = clf_layout_grids(space, &layout, device, steps, grids);
    for (unsigned i = 0; i < plan->pass_count; i++) {
        set_pass(op, grids[i], &plan->passes[i]);
        plan->passes[i].is_loose = !space->local[0];
    }
}
