#include "runtime/tiles/binding.h"

static clf_byte_box locate(const clf_binding *binding, unsigned box, size_t start, bool is_packed) {
    return binding->region ? clf_region_locate(binding->region, box, start, is_packed)
                           : (clf_byte_box){start, .run = binding->bytes};
}

clf_host_span clf_binding_on_host(const clf_binding *binding, unsigned box) {
    bool is_the_array = binding->storage && !binding->is_staged;
    return (clf_host_span){binding->host, locate(binding, box, 0, binding->is_staged),
                           is_the_array ? binding->storage->pinned.device : NULL,
                           binding->may_be_wrapped};
}

clf_byte_box clf_binding_on_device(const clf_binding *binding, unsigned box) {
    return locate(binding, box, binding->start, clf_binding_is_packed(binding));
}

clf_byte_box clf_binding_to_load(const clf_binding *binding, unsigned box) {
    const clf_binding *source = clf_binding_source(binding);
    return binding->keeps_gaps
               ? locate(source, box, binding->start + source->index - binding->index, false)
               : clf_binding_on_device(binding, box);
}

/* Settles on wrapping the host memory, from the start of the lead to the region's last byte, if the
 * device can work there. The tile's own memory has room to be rounded up to what the driver takes.
 */
static bool try_wrap(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_traits *device = &tile->device->traits;
    clf_wrap_extent wrap = {binding->host - binding->lead, binding->lead + binding->bytes};
    if (binding->is_staged)
        wrap.bytes = clf_round_up(wrap.bytes, clf_max(device->wrap_multiple, 1));
    else if (binding->region)
        wrap.bytes = binding->lead + clf_range_size(clf_region_hull(binding->region));
    if (tile->unwrappable[index] || wrap.bytes > device->max_buffer ||
        !clf_traits_can_wrap(device, wrap.data, wrap.bytes))
        return false;
    binding->place = CLF_WRAPPED;
    binding->wrap = wrap;
    return true;
}

/* Whether a kernel's buffer needs more room than the host memory of its region has. */
static bool needs_room(const clf_tile *tile, unsigned index, const clf_binding *binding) {
    return binding->overrun || (binding->is_staged && clf_region_has_gaps(binding->region)) ||
           (binding->access == CLF_SEEDED &&
            clf_region_size(&tile->plan->regions[index - 1]) != binding->bytes);
}

/* An array's memory is shared with other tiles, so no buffer that is written may take in a lead or
 * a gap from it. An input must stay as it is, for the tile to run again, so a kernel that may
 * change one is given only a stand-in. */
static bool may_wrap(const clf_tile *tile, unsigned index, const clf_binding *binding) {
    const clf_operand *operand = &tile->job->task->operands[index];
    if (binding->keeps_gaps && needs_room(tile, index, binding))
        return false;
    if (operand->isolated)
        return clf_tile_has_stand_in(tile, index);
    if (binding->is_staged)
        return true;
    if ((uintptr_t)(binding->host - binding->lead) % clf_max(operand->alignment, 1))
        return false;
    return !clf_operand_written(operand) ||
           (!binding->lead && !clf_region_has_gaps(binding->region));
}

/* A kernel's buffer spans the region that it holds, and its pads. It is never empty. */
static void lay_out(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_task *task = tile->job->task;
    const clf_overrun *overrun = binding->overrun;
    unsigned held = clf_task_held(task, index);
    const clf_region *region = &tile->plan->regions[held];
    clf_range span = {0, 0}; /* In the kernel's indices. */
    if (region->count)
        span = (clf_range){tile->plan->indices[held],
                           tile->plan->indices[held] + clf_range_size(clf_region_hull(region))};
    else if (overrun && !overrun->before)
        span.begin = binding->index = overrun->size;
    if (overrun && overrun->before)
        span.begin = 0;
    if (overrun && overrun->after)
        span.end = overrun->size + overrun->after;
    size_t front = clf_operand_lead(&task->operands[index], span.begin, CLF_MAX_ALIGNMENT) +
                   (overrun ? clf_round_up(overrun->before, CLF_MAX_ALIGNMENT) : 0);
    binding->lead = front + binding->index - span.begin;
    binding->slack = clf_max(front + clf_range_size(span), 1) - binding->lead - binding->bytes;
}

static void borrow_for(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_operand *operand = &tile->job->task->operands[index];
    binding->panel_bytes = clf_plan_panel_bytes(tile->plan, index);
    bool is_shared =
        operand->whole && binding->bytes && !clf_tile_is_whole_task(tile) && !binding->panel_bytes;
    binding->place = is_shared ? CLF_SHARED : CLF_POOLED;
    if (binding->keeps_gaps)
        lay_out(tile, index, binding);
}

/* A kernel may still read the seed or the pads. If it reads nothing, it may still test the pointer.
 */
static void bind_empty(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_task *task = tile->job->task;
    unsigned held = clf_task_held(task, index);
    bool has_seed = tile->plan->regions[held].count;
    binding->index = has_seed ? tile->plan->indices[held] : 0;
    if (clf_tile_uses_slab(tile, index))
        binding->place = CLF_IN_SLAB;
    else if (has_seed || binding->overrun || !task->operands[index].unshifted)
        borrow_for(tile, index, binding);
}

/* The binding is zeros, or what this last made of it. */
static void bind_operand(const clf_tile *tile, unsigned index, clf_binding *binding) {
    const clf_operand *operand = &tile->job->task->operands[index];
    const clf_region *region = &tile->plan->regions[index];
    bool is_staged = tile->staging_buffers[index] != NULL;
    binding->access = operand->access;
    binding->storage = operand->array.storage;
    binding->region = region;
    binding->bytes = clf_region_size(region);
    binding->is_staged = is_staged;
    binding->may_be_wrapped = !is_staged;
    binding->keeps_gaps = operand->alignment > 0;
    binding->index = tile->plan->indices[index];
    binding->overrun = clf_task_overrun(tile->job->task, tile->plan, index);
    if (!region->count) {
        if (binding->keeps_gaps && operand->access != CLF_SEED)
            bind_empty(tile, index, binding);
        return;
    }
    binding->host = is_staged ? clf_tile_staged_data(tile, index)
                              : binding->storage->host + region->boxes[0].offset;
    if (operand->access == CLF_SEED)
        return;
    if (clf_tile_uses_slab(tile, index)) {
        binding->place = CLF_IN_SLAB;
        return;
    }
    binding->lead = clf_operand_lead(operand, binding->index,
                                     is_staged ? CLF_MAX_ALIGNMENT : operand->alignment);
    if (!may_wrap(tile, index, binding) || !try_wrap(tile, index, binding))
        borrow_for(tile, index, binding);
}

bool clf_bind_would_copy(const clf_tile *tile, unsigned operand) {
    clf_binding binding = {0};
    bind_operand(tile, operand, &binding);
    return binding.place == CLF_POOLED || binding.place == CLF_SHARED;
}

static clf_range addresses_of(clf_wrap_extent wrap) {
    return (clf_range){(uintptr_t)wrap.data, (uintptr_t)wrap.data + wrap.bytes};
}

static bool is_wrapped_input(const clf_binding *binding) {
    return binding->place == CLF_WRAPPED && binding->access == CLF_READ;
}

/* An input's hull, grown by those of all the wrapped inputs that overlap it or each other. */
static clf_wrap_extent merged_hull(const clf_binding *bindings, unsigned count, unsigned index) {
    clf_wrap_extent all = bindings[index].wrap;
    for (size_t before = 0; before != all.bytes;) {
        before = all.bytes;
        for (const clf_binding *other = bindings; other < bindings + count; other++) {
            clf_range a = addresses_of(all), b = addresses_of(other->wrap);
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
static bool can_lie_in(const clf_operand *operand, clf_wrap_extent own, clf_wrap_extent all) {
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
        clf_wrap_extent all =
            is_wrapped_input(binding) ? merged_hull(bindings, count, i) : (clf_wrap_extent){0};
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
    clf_binding binding = {
        .place = CLF_POOLED,
        .access = tile->plan->zeroes_partial ? CLF_ZEROED : CLF_WRITE,
        .bytes = tile->plan->partial_bytes,
        .host = tile->partial->data,
        .is_staged = true,
    };
    try_wrap(tile, index, &binding);
    return binding;
}

static clf_binding bind_constants(const clf_tile *tile, unsigned index) {
    const clf_task *task = tile->job->task;
    clf_binding binding = {
        .place = CLF_POOLED,
        .bytes = task->constant_bytes,
        .host = task->constants,
        .may_be_wrapped =
            clf_traits_can_wrap(&tile->device->traits, task->constants, task->constant_bytes),
    };
    try_wrap(tile, index, &binding);
    return binding;
}

void clf_bind(const clf_tile *tile, clf_binding *bindings) {
    const clf_task *task = tile->job->task;
    for (unsigned i = 0; i < task->operand_count; i++)
        bind_operand(tile, i, &bindings[i]);
    merge_inputs(tile, bindings);
    if (tile->buffer_count == task->operand_count)
        return;
    for (unsigned i = CLF_SCRATCH; i < CLF_MAX_BUFFERS; i++) {
        size_t bytes = tile->plan->scratch[i - CLF_SCRATCH];
        bool is_shared =
            i == CLF_SCRATCH && tile->plan->shares_scratch && !clf_tile_is_whole_task(tile);
        if (bytes)
            bindings[clf_task_place(task, i)] = (clf_binding){
                .place = is_shared ? CLF_SHARED : CLF_POOLED,
                .access = tile->plan->zeroes[i - CLF_SCRATCH] ? CLF_ZEROED : CLF_WRITE,
                .bytes = bytes};
    }
    unsigned partial = clf_task_place(task, CLF_PARTIAL);
    unsigned constants = clf_task_place(task, CLF_CONSTANTS);
    if (tile->partial)
        bindings[partial] = bind_partial(tile, partial);
    if (task->constant_bytes)
        bindings[constants] = bind_constants(tile, constants);
}
