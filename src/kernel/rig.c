#include "kernel/rig.h"

#include "base/error.h"
#include "base/pages.h"
#include "runtime/pass.h"
#include "runtime/queue.h"
#include "runtime/stream.h"

/* A part has as much again on each side, for stray reads and writes to land in. */
static clf_range extent_for(const clf_kernel_task *op, const clf_array_use *use, clf_range items) {
    size_t period = op->declared.space.global[op->declared.space.axis];
    size_t margin = clf_range_size(items);
    clf_range wide = {clf_less(items.begin, margin), clf_min(items.end + margin, period)};
    if (margin == period)
        return (clf_range){0, use->pattern.bytes};
    clf_pattern pattern = use->pattern;
    pattern.reads_only = true;
    return clf_pattern_range(&pattern, wide);
}

static size_t lead_for(const clf_operand *operand, clf_range extent) {
    return clf_operand_lead(operand, extent.begin, CLF_MAX_ALIGNMENT);
}

bool clf_rig_fits(const clf_kernel_task *op, clf_device *device, clf_range items, size_t bytes) {
    size_t reserved, room, total = 0, split = 0;
    clf_pool_room(&device->pool, &reserved, &room);
    for (unsigned i = 0; i < op->declared.use_count; i++) {
        const clf_array_use *use = &op->declared.uses[i];
        clf_range extent = extent_for(op, use, items);
        size_t size =
            lead_for(&op->task.operands[op->arrays[i].tiled], extent) + clf_range_size(extent);
        if (size > device->traits.max_buffer)
            return false;
        total += size;
        split += use->pattern.stride ? clf_range_size(extent) : 0;
    }
    return total <= room && split <= bytes;
}

static void load(clf_rig *rig, clf_rig_array *array, unsigned source) {
    size_t bytes = clf_range_size(array->extent);
    array->initial = clf_pages_new(bytes, &rig->error);
    array->expected = clf_pages_new(bytes, &rig->error);
    array->actual = clf_pages_new(bytes, &rig->error);
    if (rig->error || source == CLF_ZEROS || array->use->summed)
        return;
    const clf_operand *operand = &rig->op->task.operands[source];
    clf_storage *storage = operand->array.storage;
    size_t begin =
        operand->array.bytes.begin + rig->plane * array->use->pitch + array->extent.begin;
    clf_queue_wait_for(storage->fleet, clf_operand_use(operand));
    clf_stream stream;
    clf_stream_init(&stream, storage);
    if (clf_storage_check(storage, operand->array.bytes, &rig->error))
        clf_stream_fetch(&stream, (clf_range){begin, begin + bytes}, array->initial, NULL,
                         &rig->error);
    clf_stream_destroy(&stream);
}

/* On a device that shares the host's memory, a stray access would crash the process. So there a
 * buffer lies at its place among pages for the whole array, with as many again on each side. */
static size_t guard_bytes(const clf_rig_array *array) {
    return clf_round_up(array->use->pattern.bytes + 1, 16 * CLF_MIB);
}

static void wrap(clf_rig *rig, clf_rig_array *array) {
    array->pages = clf_pages_new_sparse(3 * guard_bytes(array), &rig->error);
    if (!array->pages)
        return;
    clf_host_span span = {array->pages + guard_bytes(array) + array->extent.begin - array->lead,
                          array->lead + clf_range_size(array->extent), NULL};
    array->memory = clf_wrap(&rig->lane, span, true, &rig->error);
}

static void allocate(clf_rig *rig) {
    clf_device *device = rig->lane.device;
    clf_loan loans[CLF_MAX_ARRAYS] = {0};
    for (unsigned i = 0; i < rig->count; i++) {
        clf_rig_array *array = &rig->arrays[i];
        if (!clf_range_size(array->extent))
            continue;
        if (device->traits.shares_memory)
            wrap(rig, array);
        else /* A key gives it an exact size, as __constant memory needs. */
            loans[i] = (clf_loan){array->lead + clf_range_size(array->extent), array};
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
    rig->program = clf_program_get(device, &rig->variant.program, &rig->error);
    while (!rig->error && rig->count < op->declared.use_count) {
        unsigned i = rig->count++;
        clf_rig_array *array = &rig->arrays[i];
        array->use = &op->declared.uses[i];
        array->operand = &op->task.operands[op->arrays[i].tiled];
        array->extent = extent_for(op, array->use, items);
        array->lead = lead_for(array->operand, array->extent);
        load(rig, array, op->arrays[i].source);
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
        clf_pool_forget(pool, array);
        if (array->pages && array->memory)
            clf_unwrap(array->memory);
        clf_pages_free(array->pages, 3 * guard_bytes(array));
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
        clf_upload(&rig->lane, (clf_host_span){(char *)data, clf_range_size(range), NULL},
                   array->memory, in_buffer(array, range.begin), &rig->error);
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
        clf_bound buffers[CLF_MAX_BUFFERS] = {0};
        for (unsigned i = 0; i < rig->count; i++) {
            unsigned tiled = rig->op->arrays[i].tiled;
            const clf_rig_array *array = &rig->arrays[i];
            buffers[tiled] = (clf_bound){array->memory, {in_buffer(array, plan.indices[tiled])}};
        }
        pthread_mutex_lock(&rig->lane.device->exclusive);
        clf_enqueue_passes(task, &plan, buffers, &rig->lane, rig->program, &rig->error);
        clf_rig_wait(rig);
        pthread_mutex_unlock(&rig->lane.device->exclusive);
    }
}

void clf_rig_wait(clf_rig *rig) {
    clf_lane_finish(&rig->lane, &rig->error);
}

const char *clf_rig_read(clf_rig *rig, const clf_rig_array *array, clf_range range) {
    char *data = array->actual + clf_less(range.begin, array->extent.begin);
    if (!rig->error && clf_range_size(range))
        clf_download(&rig->lane, array->memory, in_buffer(array, range.begin),
                     (clf_host_span){data, clf_range_size(range), NULL}, &rig->error);
    clf_rig_wait(rig);
    return data;
}
