#include "kernel/check/rig.h"

#include "base/error.h"
#include "base/host.h"
#include "base/pages.h"
#include "kernel/fetch.h"
#include "runtime/tiles/pass.h"

#include <string.h>

#define AMPLE_PAD CLF_MIB

/* A part has as much again on each side, for stray reads and writes to land in. */
static clf_range extent_for(const clf_kernel_task *op, const clf_array_use *use, clf_range items) {
    size_t period = op->declared.space.global[op->declared.space.axis];
    size_t margin = clf_range_size(items);
    clf_range wide = {clf_less(items.begin, margin), clf_min(items.end + margin, period)};
    if (margin == period)
        return (clf_range){0, use->pattern.bytes};
    clf_region touched = clf_partition_touched(
        clf_kernel_partition(op, (unsigned)(use - op->declared.uses)), clf_kernel_units(op, wide));
    clf_pattern pattern = use->pattern;
    pattern.reads_only = true;
    clf_range hull = pattern.stride ? clf_pattern_range(&pattern, wide) : clf_region_hull(&touched);
    if (use->summed)
        return (clf_range){0, pattern.bytes};
    return (clf_range){hull.begin - hull.begin % use->element,
                       clf_min(clf_round_up(hull.end, use->element), pattern.bytes)};
}

/* A pad is whole elements, and keeps the extent aligned. With large structs it has as few as do
 * that. */
static size_t pad_for(size_t element, size_t alignment) {
    size_t pad = element * alignment;
    while (pad > AMPLE_PAD && pad / 2 % element == 0 && pad / 2 % alignment == 0)
        pad /= 2;
    return pad;
}

static clf_rig_array lay_out(const clf_kernel_task *op, unsigned index, const clf_device *device,
                             clf_range items) {
    const clf_array_use *use = &op->declared.uses[index];
    clf_rig_array array = {
        .use = use,
        .operand = &op->task.operands[op->arrays[index].tiled],
        .extent = extent_for(op, use, items),
        .pad =
            pad_for(use->element, clf_rig_mirrors(device) ? clf_page_bytes() : CLF_MAX_ALIGNMENT),
    };
    array.lead = clf_operand_lead(array.operand, array.extent.begin, CLF_MAX_ALIGNMENT) +
                 (array.operand->not_rebased ? 0 : array.pad);
    bool is_constant = op->kernel->signature->parameters[use->parameter].in_constant_memory;
    array.bytes = array.lead + clf_range_size(array.extent);
    array.bytes +=
        is_constant && array.bytes + array.pad > device->traits.constant_memory ? 0 : array.pad;
    return array;
}

bool clf_rig_fits(const clf_kernel_task *op, clf_device *device, clf_range items, size_t bytes) {
    size_t reserved, room, total = 0, split = 0;
    clf_pool_room(&device->pool, &reserved, &room);
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        clf_rig_array array = lay_out(op, i, device, items);
        if (array.bytes > device->traits.max_buffer)
            return false;
        total += clf_rig_mirrors(device) ? clf_range_size(array.extent) : array.bytes;
        split +=
            clf_partition_advances(clf_kernel_partition(op, i)) ? clf_range_size(array.extent) : 0;
    }
    return total <= room && split <= bytes;
}

static void load(clf_rig *rig, clf_rig_array *array, unsigned source) {
    size_t bytes = clf_range_size(array->extent);
    array->initial = clf_pages_new(bytes, &rig->error);
    array->expected = clf_pages_new(bytes, &rig->error);
    array->actual = clf_pages_new(bytes, &rig->error);
    array->outside = clf_pages_new(2 * array->pad, &rig->error);
    if (rig->error || source == CLF_ZEROS || array->use->summed)
        return;
    size_t begin = rig->plane * array->use->pitch + array->extent.begin;
    clf_fetch_input(&rig->op->task.operands[source].array, (clf_range){begin, begin + bytes},
                    array->initial, &rig->error);
}

static void wrap(clf_rig *rig, clf_rig_array *array) {
    char *start = clf_mirror_open(&array->mirror, array->use->pattern.bytes + array->pad,
                                  array->pad, array->extent.begin, array->extent.end, &rig->error);
    if (!start)
        return;
    const clf_device *device = rig->lane.device;
    array->wrap = clf_wrap_take(device, start + array->extent.begin - array->lead, array->bytes,
                                CLF_WRAP_WRITTEN);
    /* A copy would not do: without the mirror, a stray access could crash the process. */
    if (array->wrap)
        array->memory = array->wrap->memory;
    else
        clf_error_set(&rig->error, CLF_ERROR_DEVICE, (int)device->index, NULL,
                      "device %u (%s) could not use host memory, which a check on a CPU needs",
                      device->index, device->name);
}

static void allocate(clf_rig *rig) {
    clf_device *device = rig->lane.device;
    clf_loan loans[CLF_MAX_ARRAYS] = {0};
    for (unsigned i = 0; i < rig->count; i++) {
        clf_rig_array *array = &rig->arrays[i];
        if (clf_rig_mirrors(device))
            wrap(rig, array);
        else
            loans[i] = (clf_loan){array->bytes, true, NULL};
    }
    if (rig->error ||
        !clf_pool_borrow(&device->pool, loans, rig->count, rig->borrowed, &rig->error))
        return;
    for (unsigned i = 0; i < rig->count; i++)
        if (rig->borrowed[i])
            rig->arrays[i].memory = rig->borrowed[i]->memory;
}

void clf_rig_open(clf_rig *rig, const clf_kernel_task *op, clf_device *device, size_t plane,
                  clf_range items) {
    *rig = (clf_rig){.op = op, .lane = {.device = device}, .plane = plane, .items = items};
    clf_kernel_variant(&op->task, &device->traits, &rig->variant);
    clf_program_set_apart(&device->traits, &rig->variant.program);
    rig->program = clf_program_get(device, &rig->variant.program, NULL, &rig->error);
    while (!rig->error && rig->count < op->declared.use_count) {
        unsigned i = rig->count++;
        rig->arrays[i] = lay_out(op, i, device, items);
        load(rig, &rig->arrays[i], op->arrays[i].source);
    }
    if (!rig->error && clf_lane_open(&rig->lane, &rig->error))
        allocate(rig);
}

void clf_rig_close(clf_rig *rig, clf_error **error) {
    clf_pool *pool = &rig->lane.device->pool;
    clf_rig_wait(rig);
    clf_lane_close(&rig->lane);
    clf_pool_return(pool, rig->borrowed, rig->count);
    for (unsigned i = 0; i < rig->count; i++) {
        clf_rig_array *array = &rig->arrays[i];
        clf_wrap_release(array->wrap);
        clf_mirror_close(&array->mirror);
        clf_pages_free(array->outside, 2 * array->pad);
        clf_pages_free(array->initial, clf_range_size(array->extent));
        clf_pages_free(array->expected, clf_range_size(array->extent));
        clf_pages_free(array->actual, clf_range_size(array->extent));
    }
    if (rig->error)
        clf_error_share(error, rig->error);
    clf_error_release(rig->error);
}

static size_t in_buffer(const clf_rig_array *array, size_t byte) {
    return array->lead + byte - array->extent.begin;
}

void clf_rig_write(clf_rig *rig, const clf_rig_array *array, clf_range range, const char *data) {
    if (!rig->error && clf_range_size(range))
        clf_upload(&rig->lane, clf_span_of((char *)data, clf_range_size(range)), array->memory,
                   in_buffer(array, range.begin), &rig->error);
}

void clf_rig_restore(clf_rig *rig, const clf_rig_array *array, clf_range range) {
    if (clf_range_size(range))
        clf_rig_write(rig, array, range, array->initial + (range.begin - array->extent.begin));
}

void clf_rig_run(clf_rig *rig, clf_range items) {
    const clf_task *task = &rig->op->task;
    size_t base = rig->plane * task->period;
    size_t most = rig->variant.max_steps - rig->variant.max_steps % task->grain;
    for (size_t at = items.begin; !rig->error && at < items.end; at += most) {
        clf_tile_plan plan;
        clf_range steps = {base + at, base + clf_min(at + most, items.end)};
        clf_task_plan(task, &rig->lane.device->traits, steps, &plan);
        clf_binding bindings[CLF_MAX_BUFFERS] = {0};
        for (unsigned i = 0; i < rig->count; i++) {
            unsigned tiled = rig->op->arrays[i].tiled;
            const clf_rig_array *array = &rig->arrays[i];
            bindings[tiled] = (clf_binding){.memory = array->memory, .start = in_buffer(array, 0)};
        }
        clf_device_claim(rig->lane.device, true);
        clf_enqueue_passes(&(clf_passes){task, &plan, bindings, .programs = &rig->program},
                           &rig->lane, &rig->error);
        clf_rig_wait(rig);
        clf_device_yield(rig->lane.device, true);
    }
}

void clf_rig_wait(clf_rig *rig) {
    clf_lane_finish(&rig->lane, &rig->error);
}

const char *clf_rig_read(clf_rig *rig, const clf_rig_array *array, clf_range range) {
    char *data = array->actual + clf_less(range.begin, array->extent.begin);
    if (!rig->error && clf_range_size(range))
        clf_download(&rig->lane, array->memory, in_buffer(array, range.begin),
                     clf_span_of(data, clf_range_size(range)), &rig->error);
    clf_rig_wait(rig);
    return data;
}

void clf_rig_fill_poison(const clf_rig_array *array, clf_poison poison, char *block, size_t bytes) {
    clf_elements elements = {array->initial, clf_range_size(array->extent), array->use->element,
                             array->operand->array.type};
    clf_poison_fill(poison, &elements, block, bytes);
}

/* Bytes of the buffer. */
static clf_range pad_of(const clf_rig_array *array, bool after) {
    return after ? (clf_range){in_buffer(array, array->extent.end), array->bytes}
                 : (clf_range){clf_less(array->lead, array->pad), array->lead};
}

void clf_rig_poison_outside(clf_rig *rig, const clf_rig_array *array, clf_poison poison) {
    clf_rig_wait(rig);
    if (rig->error)
        return;
    clf_rig_fill_poison(array, poison, array->outside, array->pad);
    for (size_t at = 0; array->mirror.block && at < array->mirror.block_bytes; at += array->pad)
        memcpy(array->mirror.block + at, array->outside, array->pad);
    for (int after = 0; after < 2; after++) {
        clf_range pad = pad_of(array, after);
        if (clf_range_size(pad))
            clf_upload(&rig->lane, clf_span_of(array->outside, clf_range_size(pad)), array->memory,
                       pad.begin, &rig->error);
    }
}

bool clf_rig_written_outside(clf_rig *rig, const clf_rig_array *array) {
    bool written = false;
    for (int after = 0; !rig->error && after < 2; after++) {
        clf_range pad = pad_of(array, after);
        char *found = array->outside + array->pad;
        size_t bytes = clf_range_size(pad);
        if (bytes)
            clf_download(&rig->lane, array->memory, pad.begin, clf_span_of(found, bytes),
                         &rig->error);
        clf_rig_wait(rig);
        written |= memcmp(found, array->outside, bytes) != 0;
    }
    for (size_t at = 0; array->mirror.block && at < array->mirror.block_bytes; at += array->pad)
        written |= memcmp(array->mirror.block + at, array->outside, array->pad) != 0;
    return written && !rig->error;
}
