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
        if (space->offset[d] + space->global[d] > UINT32_MAX && !device->has_wide_ids)
            return "counts work-items in 32 bits, which is too few for the range";
    if (device->max_loops && op->analysis->verdict->rounds > device->max_loops)
        return "silently cuts long loops short, and the kernel's can't be shown to be short enough";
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
        at += snprintf(
            at, (size_t)(end - at),
            " -DCLF_SIZE_IN_%u=%u -DCLF_SIZE_%u=%zuUL -DCLF_ORIGIN_%u=%zuUL", d, layout->size_in[d],
            d, layout->size_in[d] == CLF_IN_BUILD ? space->global[d] : 0, d, layout->origin[d]);
}

static clf_overrun overrun_of(const clf_partition *partition, clf_byte_span reach) {
    return (clf_overrun){(size_t)clf_most(-reach.begin, 0),
                         (size_t)clf_most(reach.end - (int64_t)partition->bytes, 0),
                         partition->bytes};
}

/* A tile of several planes has all that lies between their regions. */
static clf_cost cost_with_planes(const clf_kernel_task *op, const clf_array_use *use,
                                 clf_cost cost) {
    size_t period = op->task.period;
    if (op->task.grain == period)
        cost = (clf_cost){0};
    cost.per_step = clf_max(cost.per_step, clf_divide_up(use->pitch, period));
    return cost;
}

static clf_cost cost_of(const clf_kernel_task *op, unsigned index, const clf_operand *operand) {
    const clf_array_use *use = &op->declared.uses[index];
    const clf_partition *partition = clf_kernel_partition(op, index);
    clf_overrun overrun = overrun_of(partition, partition->reach);
    clf_cost cost = clf_partition_cost(partition);
    cost.per_step = clf_divide_up(cost.per_step, op->analysis->verdict->cut.unit);
    cost.shared = operand->whole;
    if (operand->not_rebased && !operand->whole)
        cost = (clf_cost){.unused = partition->bytes};
    else if (use->pitch && !operand->not_rebased)
        cost = cost_with_planes(op, use, cost);
    if (operand->not_rebased || operand->unshifted)
        cost.unused += operand->whole ? partition->hull.begin : 0;
    if (partition->overrun_count || !(operand->not_rebased || operand->unshifted))
        cost.unused += CLF_MAX_ALIGNMENT;
    /* The buffer of a tile that lies beyond the array starts at the array's end. */
    if (partition->overrun_count && (operand->not_rebased || use->pitch || cost.per_step))
        cost.unused += overrun.before + overrun.after;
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
        variant->buffers[op->arrays[i].tiled] = cost_of(op, i, operand);
        /* The kernel could not be pointed at a second plane, or not in alignment, or would overrun
         * into it. */
        if (use->pitch && (operand->not_rebased || use->pitch % operand->alignment ||
                           clf_kernel_partition(op, i)->overrun_count))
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

/* `region` is of one plane, and `planes` are the first and the last that the tile has. */
static void set_region(const clf_array_use *use, clf_region region, const size_t planes[2],
                       unsigned operand, clf_tile_plan *plan) {
    if (!region.count)
        return;
    clf_range hull = clf_region_hull(&region);
    plan->indices[operand] = hull.begin;
    plan->regions[operand] = use->pitch
                                 ? clf_region_of((clf_range){hull.begin + planes[0] * use->pitch,
                                                             hull.end + planes[1] * use->pitch})
                                 : region;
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

    clf_range units = clf_kernel_units(op, items);
    const size_t planes[] = {first, last};
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        const clf_partition *partition = clf_kernel_partition(op, i);
        unsigned tiled = op->arrays[i].tiled, held = clf_task_held(task, tiled);
        set_region(use, clf_partition_touched(partition, units), planes, held, plan);
        if (held != tiled)
            set_region(use, clf_partition_owned(partition, units), planes, tiled, plan);
        if (partition->overrun_count)
            plan->overruns[tiled] = overrun_of(partition, clf_partition_reach(partition, units));
    }

    clf_layout layout = clf_layout_choose(space, device);
    clf_grid grids[CLF_MAX_GRIDS];
    plan->pass_count = clf_layout_grids(space, &layout, device, steps, grids);
    for (unsigned i = 0; i < plan->pass_count; i++) {
        set_pass(op, grids[i], &plan->passes[i]);
        plan->passes[i].is_loose = !space->local[0];
    }
}
