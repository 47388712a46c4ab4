#include "runtime/tiles/binding.h"

/* The host memory from the start of the lead to the end of the last piece. */
static clf_host_span hull_of(const clf_binding *binding) {
    clf_host_span first = binding->host[0], last = binding->host[binding->region.count - 1];
    char *begin = first.data - binding->lead;
    return (clf_host_span){begin, .bytes = (size_t)(last.data - begin) +
                                           clf_rows_extent(last.rows, last.bytes)};
}

/* The tile's own memory has room to be rounded up to what the driver takes. */
static clf_host_span padded(clf_host_span span, const clf_traits *device) {
    span.bytes = clf_round_up(span.bytes, clf_max(device->wrap_multiple, 1));
    return span;
}

/* Settles on wrapping `span`, if the device can work there. */
static bool try_wrap(const clf_tile *tile, unsigned index, clf_host_span span,
                     clf_binding *binding) {
    const clf_traits *device = &tile->device->traits;
    if (tile->unwrappable[index] || span.bytes > device->max_buffer ||
        !clf_traits_can_wrap(device, span.data, span.bytes))
        return false;
    binding->place = CLF_WRAPPED;
    binding->wrap = span;
    return true;
}

/* A staging buffer is the tile's own. Other memory is shared with its neighbours, so no buffer that
 * is written may take in a lead or a gap from it. An input must stay as it is, for the tile to run
 * again, except that an express tile is then made anew. */
static bool try_wrap_operand(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_operand *operand = &tile->job->task->operands[index];
    clf_host_span hull = hull_of(binding);
    if (tile->staging_buffers[index])
        return (!operand->isolated || tile->is_express) &&
               try_wrap(tile, index, padded(hull, &tile->device->traits), binding);
    if (operand->isolated || (uintptr_t)hull.data % clf_max(operand->alignment, 1))
        return false;
    if (clf_operand_written(operand) &&
        (binding->lead || operand->interleaved || clf_plan_has_gaps(tile->plan, index)))
        return false;
    return try_wrap(tile, index, hull, binding);
}

static void borrow_for(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_operand *operand = &tile->job->task->operands[index];
    size_t window = clf_plan_box(tile->plan, index).window;
    binding->place = operand->whole && !tile->is_express && !window ? CLF_SHARED : CLF_POOLED;
    binding->is_window = window != 0;
    if (window)
        binding->bytes = window;
    else
        binding->lead = clf_operand_lead(operand, tile->plan->indices[index], CLF_MAX_ALIGNMENT);
}

static clf_binding bind_operand(const clf_tile *tile, unsigned index) {
    const clf_operand *operand = &tile->job->task->operands[index];
    clf_binding binding = {
        .access = operand->access,
        .storage = operand->array.storage,
        .region = tile->plan->regions[index],
        .bytes = clf_plan_bytes(tile->plan, index),
        .lead =
            clf_operand_lead(operand, tile->plan->indices[index],
                             tile->staging_buffers[index] ? CLF_MAX_ALIGNMENT : operand->alignment),
    };
    char *packed = tile->staging_buffers[index] ? clf_tile_staged_data(tile, index) : NULL;
    for (unsigned p = 0; p < binding.region.count; p++) {
        clf_range piece = binding.region.pieces[p];
        binding.host[p] = packed ? (clf_host_span){packed, .bytes = clf_range_size(piece)}
                                 : clf_storage_span(binding.storage, piece);
        packed = packed ? packed + clf_range_size(piece) : NULL;
    }
    clf_box_plan box = clf_plan_box(tile->plan, index);
    if (box.rows.width) {
        binding.host[0].bytes = binding.bytes;
        binding.host[0].rows = (clf_rows){box.rows.width, packed ? box.rows.width : box.rows.pitch};
    }
    if (!binding.region.count || operand->access == CLF_SEED)
        return binding;
    if (tile->job->devices[tile->device->index].setup.in_slab[index])
        binding.place = CLF_IN_SLAB;
    else if (!try_wrap_operand(tile, index, &binding))
        borrow_for(tile, index, &binding);
    return binding;
}

static bool is_wrapped_input(const clf_binding *binding) {
    return binding->place == CLF_WRAPPED && binding->access == CLF_READ;
}

/* An input's hull, grown by those of all the wrapped inputs that overlap it or each other. */
static clf_host_span merged_hull(const clf_binding *bindings, unsigned count, unsigned index) {
    clf_host_span all = bindings[index].wrap;
    for (size_t before = 0; before != all.bytes;) {
        before = all.bytes;
        for (const clf_binding *other = bindings; other < bindings + count; other++) {
            clf_range a = clf_span_addresses(all), b = clf_span_addresses(other->wrap);
            if (!is_wrapped_input(other) || !clf_range_overlaps(a, b))
                continue;
            all.data = b.begin < a.begin ? other->wrap.data : all.data;
            all.bytes = clf_range_size(clf_range_hull(a, b));
        }
    }
    return all;
}

/* Whether a kernel can find its operand, which is `own`, in a buffer of `all`. A __constant one is
 * not rebased, and its buffer must be no larger than it is. */
static bool can_lie_in(const clf_operand *operand, clf_host_span own, clf_host_span all) {
    size_t offset = (size_t)(own.data - all.data);
    if (operand->not_rebased)
        return own.bytes == all.bytes;
    if (operand->unshifted)
        return !offset;
    return offset % clf_max(operand->alignment, clf_type_size(operand->array.type)) == 0;
}

/* No two wraps may overlap, so inputs that do become one. An input that can't be part of that is
 * copied, which may part the others. */
static void merge_inputs(const clf_tile *tile, clf_binding *bindings) {
    const clf_task *task = tile->job->task;
    unsigned count = task->operand_count;
    for (unsigned i = 0; i < count;) {
        clf_binding *binding = &bindings[i];
        clf_host_span all =
            is_wrapped_input(binding) ? merged_hull(bindings, count, i) : (clf_host_span){0};
        bool fits = !all.bytes || (all.bytes <= tile->device->traits.max_buffer &&
                                   can_lie_in(&task->operands[i], binding->wrap, all));
        if (!fits)
            borrow_for(tile, i, binding);
        i = fits ? i + 1 : 0;
    }
    for (unsigned i = 0; i < count; i++)
        if (is_wrapped_input(&bindings[i]))
            bindings[i].wrap = merged_hull(bindings, count, i);
}

static clf_binding bind_partial(const clf_tile *tile, unsigned index) {
    size_t bytes = tile->plan->partial_bytes;
    clf_binding binding = {
        .place = CLF_POOLED,
        .access = tile->plan->zeroes_partial ? CLF_ZEROED : CLF_WRITE,
        .region = {1, {{0, bytes}}},
        .host = {{tile->partial->data, .bytes = bytes}},
        .bytes = bytes,
    };
    try_wrap(tile, index, padded(binding.host[0], &tile->device->traits), &binding);
    return binding;
}

static clf_binding bind_constants(const clf_tile *tile, unsigned index) {
    char *data = tile->job->task->constants;
    size_t bytes = tile->job->task->constant_bytes;
    clf_binding binding = {
        .place = CLF_POOLED,
        .region = {1, {{0, bytes}}},
        .host = {{data, bytes,
                  .may_be_wrapped = clf_traits_can_wrap(&tile->device->traits, data, bytes)}},
        .bytes = bytes,
    };
    try_wrap(tile, index, binding.host[0], &binding);
    return binding;
}

void clf_bind(const clf_tile *tile, clf_binding *bindings) {
    const clf_task *task = tile->job->task;
    for (unsigned i = 0; i < task->operand_count; i++)
        bindings[i] = bind_operand(tile, i);
    merge_inputs(tile, bindings);
    for (unsigned i = CLF_SCRATCH; i < CLF_MAX_BUFFERS; i++) {
        size_t bytes = tile->plan->scratch[i - CLF_SCRATCH];
        bool is_shared = i == CLF_SCRATCH && tile->plan->shares_scratch && !tile->is_express;
        if (bytes)
            bindings[clf_task_place(task, i)] = (clf_binding){
                .place = is_shared ? CLF_SHARED : CLF_POOLED,
                .access = tile->plan->zeroes[i - CLF_SCRATCH] ? CLF_ZEROED : CLF_WRITE,
                .region = {1, {{0, bytes}}},
                .bytes = bytes};
    }
    unsigned partial = clf_task_place(task, CLF_PARTIAL);
    unsigned constants = clf_task_place(task, CLF_CONSTANTS);
    if (tile->partial)
        bindings[partial] = bind_partial(tile, partial);
    if (task->constant_bytes)
        bindings[constants] = bind_constants(tile, constants);
}

bool clf_stage_unwrappable(clf_tile *tile) {
    for (unsigned i = 0; i < tile->job->task->operand_count; i++)
        if (!tile->staging_buffers[i] && bind_operand(tile, i).place == CLF_POOLED &&
            !clf_tile_stage(tile, i))
            return false;
    return true;
}
