#include "ops/filter/tiles.h"

#include "plan/window.h"

/* A CPU's chunk fits its caches. A GPU's is so long that the idle time at the end of each kernel
 * does not matter. */
#define CHUNK_BYTES_A_CORE (2 * CLF_MIB)
#define GPU_CHUNK_BYTES (256 * CLF_MIB)

/* Blocks bound the device's memory, but the host holds a stream's tile whole. */
#define STREAM_TILE_BYTES (256 * CLF_MIB)

/* Slots are measured in slices of one-byte elements, and start at a multiple of any element. */
#define SLOT_ALIGNMENT sizeof(double)

static const clf_filter_task *version_for(const clf_filter_task *op, const clf_traits *device) {
    if (op->task.specialized)
        return op->general;
    if (!op->fused || device->shape != CLF_SHAPE_GPU)
        return op;
    const clf_stages *stages = &op->fused->stages;
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        if (stage->ends_in_sobel && clf_stage_blocking(stage, device, 1).shape != CLF_SHAPE_GPU)
            return op;
    return op->fused;
}

void clf_filter_view_resize(clf_filter_view *view, const size_t extents[3]) {
    view->geometry.length[CLF_X] = extents[CLF_X];
    if (view->geometry.has_depth) {
        view->geometry.length[CLF_Y] = extents[CLF_Y];
        view->geometry.slice_rows = extents[CLF_LAYERS] * extents[CLF_Y];
    }
}

clf_filter_view clf_filter_view_for(const clf_task *task, const clf_traits *device,
                                    const clf_division *division) {
    const clf_filter_task *op = (const clf_filter_task *)task;
    clf_filter_view view = {version_for(op, device), device, .geometry = op->geometry,
                            .block_count = 1};
    division = division || !op->divisions ? division : &op->divisions[device->index];
    if (!division || division->layout == CLF_IN_SLICES)
        return view;
    view.division = *division;
    size_t extents[3];
    for (unsigned d = 0; d < 3; d++) {
        extents[d] = clf_cut_extent(&division->cuts[d]);
        view.block_count *= clf_cut_count(&division->cuts[d]);
    }
    clf_filter_view_resize(&view, extents);
    return view;
}

static clf_window window_of(const clf_filter_task *op, const clf_stage_value *value) {
    const clf_geometry *geometry = &op->geometry;
    size_t height = clf_max(geometry->length[geometry->has_depth ? CLF_Z : CLF_Y], 1);
    return (clf_window){geometry->slices / height, height, value->halo[CLF_Z], op->stages.wraps};
}

clf_region clf_value_slices(const clf_filter_task *op, const clf_stage_value *value,
                            clf_range steps) {
    clf_window window = window_of(op, value);
    return clf_window_rows(&window, steps);
}

static size_t halo_of(const clf_filter_task *op, const clf_stage_value *value) {
    clf_window window = window_of(op, value);
    return clf_window_halo(&window);
}

size_t clf_filter_halo(const clf_filter_task *op) {
    size_t halo = 0;
    for (unsigned i = 0; i < op->stages.value_count; i++)
        halo = clf_max(halo, halo_of(op, &op->stages.values[i]));
    return halo;
}

clf_range clf_broadcast_elements(const clf_filter_task *op, const clf_stage_value *value,
                                 clf_range steps) {
    clf_region slices = clf_value_slices(op, value, steps);
    clf_region_scale(&slices, clf_geometry_slice_elements(&op->geometry));
    clf_range served = clf_region_hull(&slices);
    return (clf_range){served.begin / value->outer * value->inner,
                       clf_divide_up(served.end, value->outer) * value->inner};
}

static size_t element_bytes(const clf_stage_value *value) {
    return clf_type_size(value->type) * value->width;
}

static clf_cost scaled(clf_cost cost, size_t factor) {
    return (clf_cost){.fixed = cost.fixed * factor, .per_step = cost.per_step * factor};
}

/* For slices of one element. */
static clf_cost unit_cost(const clf_filter_task *op, const clf_stage_value *value) {
    return scaled((clf_cost){.fixed = halo_of(op, value), .per_step = 1}, element_bytes(value));
}

static clf_cost broadcast_cost(const clf_filter_task *op, const clf_stage_value *value) {
    const clf_operand *operand = &op->task.operands[value->buffer];
    if (operand->whole)
        return (clf_cost){.fixed = clf_range_size(operand->array.bytes)};
    /* Under wrap, the hull of a tile's slices can take in a plane at each end. */
    clf_window window = window_of(op, value);
    size_t halo = window.wraps && window.radius ? 2 * window.height : halo_of(op, value);
    size_t slice = clf_geometry_slice_elements(&op->geometry);
    clf_cost cost = {.fixed = clf_divide_up(halo * slice, value->outer) * value->inner +
                              2 * value->inner,
                     .per_step = clf_divide_up(slice * value->inner, value->outer)};
    return scaled(cost, element_bytes(value));
}

static void widen(clf_cost *cost, clf_cost other) {
    cost->fixed = clf_max(cost->fixed, other.fixed);
    cost->per_step = clf_max(cost->per_step, other.per_step);
}

/* What the slots before `end` take of the buffer that it is in, for slices of one element. */
static clf_cost slots_cost(const clf_filter_view *view, unsigned end) {
    const clf_stages *stages = &view->op->stages;
    clf_tile_layout layout = view->division.layout;
    clf_cost total = {0};
    for (unsigned slot = end % 2; slot < end; slot += 2) {
        clf_cost own = {0};
        for (const clf_stage_value *value = stages->values;
             value < stages->values + stages->value_count; value++)
            if (clf_value_is_scratch(value, layout) && value->slots[layout] == slot)
                widen(&own, unit_cost(view->op, value));
        total.fixed += own.fixed + (slot >= 2 ? SLOT_ALIGNMENT : 0);
        total.per_step += own.per_step;
    }
    return total;
}

size_t clf_slot_start(const clf_filter_view *view, const clf_stage_value *value,
                      size_t chunk_steps) {
    clf_cost before = slots_cost(view, value->slots[view->division.layout]);
    return clf_round_up(clf_cost_bytes(before, chunk_steps), SLOT_ALIGNMENT) / element_bytes(value);
}

/* Of the first or the second buffer of slots. */
static clf_cost slot_buffer_cost(const clf_filter_view *view, unsigned which) {
    unsigned count = view->op->stages.slot_counts[view->division.layout];
    return scaled(slots_cost(view, count + (count + which) % 2),
                  clf_geometry_slice_elements(&view->geometry));
}

static clf_blocking blocking_of(const clf_filter_view *view, const clf_stage *stage,
                                clf_stage *resized) {
    *resized = *stage;
    clf_stage_measure(resized, &view->geometry);
    return clf_stage_blocking(resized, view->device, 1);
}

/* Sets the costs of the slots and the spare buffer, for the slices of a chunk. Returns whether any
 * stage needs counters. */
static bool find_scratch(const clf_filter_view *view, clf_cost *costs) {
    const clf_stages *stages = &view->op->stages;
    bool counts = view->division.layout == CLF_IN_BLOCKS;
    for (unsigned which = 0; which < 2; which++)
        costs[which] = slot_buffer_cost(view, which);
    for (const clf_stage *stage = stages->list; stage < stages->list + stages->count; stage++) {
        clf_stage resized;
        clf_blocking blocks = blocking_of(view, stage, &resized);
        clf_cost slices = {.fixed = halo_of(view->op, &stages->values[stage->target]),
                           .per_step = 1};
        clf_cost spare = scaled(slices, blocks.spare_row * resized.slice_rows);
        spare.fixed += blocks.spare_bytes;
        widen(&costs[CLF_FILTER_SPARE - CLF_SCRATCH], spare);
        counts |= blocks.shape == CLF_SHAPE_CPU;
    }
    return counts;
}

/* The steps for which what lies between the stages stays small. */
static size_t longest_chunk(const clf_filter_view *view) {
    const clf_stages *stages = &view->op->stages;
    size_t widest = clf_max(slot_buffer_cost(view, 0).per_step, slot_buffer_cost(view, 1).per_step);
    size_t reach = 0;
    for (const clf_stage_value *value = stages->values;
         value < stages->values + stages->value_count; value++) {
        reach = clf_max(reach, value->halo[CLF_Z]);
        if (value->buffer == CLF_FILTER_RESULT)
            widest = clf_max(widest,
                             element_bytes(value) * clf_geometry_slice_elements(&view->geometry));
    }
    if (!widest)
        return CLF_MAX_LENGTH;
    size_t bytes = view->device->kind == CLF_DEVICE_CPU
                       ? CHUNK_BYTES_A_CORE * clf_max(view->device->compute_units, 1)
                       : GPU_CHUNK_BYTES;
    /* Every chunk makes its halo again. */
    return clf_max(bytes / widest, clf_max(16 * reach, 16));
}

static bool is_one_chunk(const clf_filter_view *view) {
    return view->op->own_passes || view->division.layout == CLF_IN_BLOCKS;
}

size_t clf_chunk_steps(const clf_filter_view *view, clf_range tile) {
    size_t count = clf_range_size(tile);
    size_t chunks = is_one_chunk(view) ? 1 : clf_divide_up(count, longest_chunk(view));
    return clf_max(clf_divide_up(count, clf_max(chunks, 1)), 1);
}

unsigned clf_part_passes(const clf_filter_view *view) {
    const clf_filter_task *op = view->op;
    unsigned copies = view->division.layout == CLF_IN_BLOCKS ? clf_filter_ports(op) : 0;
    return copies * CLF_COPY_PASSES + op->stages.count * CLF_STAGE_PASSES + op->own_passes;
}

static size_t counter_bytes(const clf_filter_view *view) {
    return (size_t)view->op->stages.count * CLF_STAGE_PASSES * sizeof(cl_int);
}

void clf_filter_costs(const clf_filter_view *view, clf_cost *costs) {
    const clf_filter_task *op = view->op;
    for (const clf_stage_value *value = op->stages.values;
         value < op->stages.values + op->stages.value_count; value++)
        if (value->buffer != CLF_NO_BUFFER)
            costs[value->buffer] =
                value->outer
                    ? broadcast_cost(op, value)
                    : scaled(unit_cost(op, value), clf_geometry_slice_elements(&view->geometry));
    if (find_scratch(view, costs + CLF_SCRATCH)) {
        size_t chunk = counter_bytes(view), longest = longest_chunk(view);
        bool has_chunks = !is_one_chunk(view) && longest < CLF_MAX_LENGTH;
        costs[CLF_FILTER_COUNTERS] =
            (clf_cost){.unused = chunk, .per_step = has_chunks ? clf_divide_up(chunk, longest) : 0};
    }
}

static size_t most_streamed(const clf_filter_task *op) {
    size_t slice = 0;
    for (const clf_operand *operand = op->task.operands;
         operand < op->task.operands + op->task.operand_count; operand++)
        if (clf_storage_is_stream(operand->array.storage))
            slice = clf_max(slice, clf_range_size(operand->array.bytes) / op->geometry.slices);
    return slice ? clf_max(STREAM_TILE_BYTES / slice, clf_filter_halo(op) / 4) : SIZE_MAX;
}

const char *clf_filter_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant) {
    clf_filter_view view = clf_filter_view_for(task, device, NULL);
    const clf_filter_task *op = view.op;
    if (op->stages.needs_f64 && !device->has_f64)
        return "has no f64, which f64 data and integers of 32 bits or more need";
    size_t most = CLF_MAX_LENGTH / clf_max(view.geometry.slice_rows, 1);
    for (unsigned i = 0; i < op->stages.count; i++) {
        clf_stage stage;
        clf_blocking blocks = blocking_of(&view, &op->stages.list[i], &stage);
        if (device->max_loops && blocks.loops > device->max_loops)
            return "would cut short the loops of so large a window";
        /* This keeps a range below 2^31 work-items, even with a band for every row. */
        size_t items =
            blocks.flat_parts ? clf_stage_row(&stage) / 8 : blocks.strips * clf_part_items(&blocks);
        most = clf_min(most, CLF_MAX_LENGTH / clf_max(items * stage.slice_rows, 1));
    }
    if (is_one_chunk(&view))
        most = clf_min(most, longest_chunk(&view));
    if (view.division.layout == CLF_IN_BLOCKS)
        most = clf_min(most, most_streamed(op));
    variant->max_steps = clf_max(most, 1);
    task->program(task, device, 0, &variant->program);
    clf_filter_costs(&view, variant->buffers);
    for (unsigned i = 0; i < task->operand_count; i++)
        variant->buffers[i].shared = task->operands[i].whole;
    return NULL;
}

static void plan_value(const clf_filter_view *view, const clf_stage_value *value, clf_range steps,
                       clf_tile_plan *plan) {
    const clf_filter_task *op = view->op;
    size_t bytes = clf_cost_bytes(unit_cost(op, value), clf_range_size(steps)) *
                   clf_geometry_slice_elements(&view->geometry);
    if (value->buffer == CLF_FILTER_RESULT) {
        plan->scratch[CLF_FILTER_RESULT - CLF_SCRATCH] = bytes;
        return;
    }
    clf_region *region = &plan->regions[value->buffer];
    *region = value->outer ? clf_region_of(clf_broadcast_elements(op, value, steps))
                           : clf_value_slices(op, value, steps);
    clf_region_scale(region, element_bytes(value) *
                                 (value->outer ? 1 : clf_geometry_slice_elements(&op->geometry)));
    if (view->division.layout == CLF_IN_BLOCKS)
        plan->panel_bytes[value->buffer] = bytes;
}

void clf_filter_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan) {
    clf_filter_view view = clf_filter_view_for(task, device, NULL);
    const clf_stages *stages = &view.op->stages;
    for (unsigned i = 0; i < stages->value_count; i++)
        if (stages->values[i].buffer != CLF_NO_BUFFER)
            plan_value(&view, &stages->values[i], steps, plan);
    size_t chunk = clf_chunk_steps(&view, steps),
           chunks = clf_divide_up(clf_range_size(steps), chunk);
    plan->pass_count = (unsigned)(chunks * view.block_count * clf_part_passes(&view));
    enum {
        COUNTERS = CLF_FILTER_COUNTERS - CLF_SCRATCH
    };
    clf_cost costs[COUNTERS] = {0};
    plan->zeroes[COUNTERS] = find_scratch(&view, costs);
    plan->scratch[COUNTERS] = plan->zeroes[COUNTERS] ? chunks * counter_bytes(&view) : 0;
    for (unsigned i = 0; i < COUNTERS; i++)
        plan->scratch[i] = clf_cost_bytes(costs[i], chunk);
}
