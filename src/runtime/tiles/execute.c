#include "runtime/tiles/execute.h"

#include "base/error.h"
#include "runtime/tiles/filling.h"
#include "runtime/tiles/pads.h"
#include "runtime/tiles/pass.h"

#include <stdlib.h>
#include <string.h>

/* A card fills its own memory at least so many times as fast as zeros are sent to it. */
#define FILL_GAIN 16

static const clf_operand *operand_of(const clf_execution *run, unsigned index) {
    return &run->tile->job->task->operands[index];
}

/* The bytes of an execution's arrays. */
static size_t array_bytes(unsigned count) {
    return count * (sizeof(clf_binding) + sizeof(clf_buffer *) + sizeof(clf_wrap *));
}

clf_execution *clf_execution_new(clf_tile *tile, clf_error **error) {
    unsigned count = clf_task_buffer_count(tile->job->task);
    clf_execution *run = calloc(1, sizeof *run + array_bytes(count));
    if (!clf_allocated(run, error))
        return NULL;
    *run = (clf_execution){tile, .count = tile->buffer_count, .bindings = (clf_binding *)(run + 1)};
    run->borrowed = (clf_buffer **)(run->bindings + count);
    run->wraps = (clf_wrap **)(run->borrowed + count);
    return run;
}

/* Nothing else is in the gaps of a borrowed buffer, so they may be zeroed too. */
static bool zero(clf_execution *run, const clf_binding *binding, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < clf_binding_boxes(binding); i++) {
        clf_byte_box place = clf_binding_on_device(binding, i);
        if (binding->place == CLF_POOLED && !run->lane->device->traits.shares_memory &&
            clf_range_size(clf_box_hull(&place)) / FILL_GAIN < clf_box_size(&place))
            place = clf_box_of(clf_box_hull(&place));
        ok = clf_zero_on_device(run->lane, binding->memory, &place, error);
    }
    return ok;
}

static bool load(clf_execution *run, const clf_binding *binding, clf_error **error) {
    const clf_binding *source = clf_binding_source(binding);
    bool ok = true;
    for (unsigned i = 0; ok && i < clf_binding_boxes(source); i++) {
        clf_byte_box place = clf_binding_to_load(binding, i);
        ok = clf_upload_box(run->lane, clf_binding_on_host(source, i), binding->memory, &place,
                            error);
        clf_tile_traffic(run->tile)->in += ok ? clf_box_size(&place) : 0;
    }
    return ok;
}

/* Gives a buffer on the device what it must start with. */
static bool prime(clf_execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    if (binding->access == CLF_MERGED) {
        clf_merge merge = operand_of(run, index)->merge;
        if (!clf_merge_identity(merge))
            return zero(run, binding, error);
        clf_merge_start(merge, binding->host, binding->bytes);
    }
    return binding->access == CLF_WRITE ||
           (binding->access == CLF_ZEROED ? zero(run, binding, error) : load(run, binding, error));
}

bool clf_execution_borrow(clf_execution *run, clf_lane *lane, bool waits, clf_error **error) {
    const clf_job *job = run->tile->job;
    clf_loan loans[CLF_MAX_BUFFERS];
    bool needs_any = false;
    run->lane = lane;
    clf_bind(run->tile, run->bindings);
    for (unsigned i = 0; i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        loans[i] = (clf_loan){0};
        if (binding->place != CLF_POOLED && binding->place != CLF_SHARED)
            continue;
        bool is_operand = i < job->task->operand_count;
        loans[i].bytes = binding->panel_bytes ? binding->panel_bytes
                                              : binding->lead + binding->bytes + binding->slack;
        loans[i].is_exact = is_operand && job->task->operands[i].whole;
        if (binding->place == CLF_SHARED)
            loans[i].key = is_operand ? clf_job_whole_key(job, i) : clf_job_scratch_key(job);
        needs_any = true;
    }
    clf_pool *pool = &lane->device->pool;
    return !needs_any || (waits ? clf_pool_borrow(pool, loans, run->count, run->borrowed, error)
                                : clf_pool_try_borrow(pool, loans, run->count, run->borrowed));
}

static bool ready_borrowed(clf_execution *run, unsigned index, clf_error **error) {
    clf_binding *binding = &run->bindings[index];
    binding->memory = run->borrowed[index]->memory;
    binding->start = binding->lead;
    if (binding->place == CLF_SHARED)
        return !binding->storage ||
               clf_fill_shared(run->lane, run->borrowed[index], operand_of(run, index), binding,
                               clf_tile_traffic(run->tile), error);
    return (binding->panel_bytes || prime(run, index, error)) &&
           (!binding->overrun || clf_pads_fill(operand_of(run, index), binding, run->lane, error));
}

/* Such a copy on the host takes the place of a transfer, and is counted as one. */
static bool wraps_stand_in(const clf_execution *run, unsigned index) {
    const clf_binding *binding = &run->bindings[index];
    return binding->place == CLF_WRAPPED && binding->storage &&
           clf_tile_has_stand_in(run->tile, index);
}

bool clf_execution_upload(clf_execution *run, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (wraps_stand_in(run, i) &&
            (binding->access == CLF_READ || binding->access == CLF_SEEDED))
            clf_tile_traffic(run->tile)->in += binding->bytes;
        ok = !run->borrowed[i] || ready_borrowed(run, i, error);
    }
    return ok;
}

/* The seed of an update is among the inputs. */
bool clf_execution_supply(const clf_execution *run, clf_lane *lane, clf_error **error) {
    const clf_tile *tile = run->tile;
    const clf_task *task = tile->job->task;
    bool ok = true;
    for (unsigned i = 0; ok && i < task->operand_count; i++)
        if (clf_tile_uses_slab(tile, i) && !clf_operand_written(&task->operands[i]))
            ok = clf_resident_fill(task->operands[i].array.storage, lane, &tile->plan->regions[i],
                                   clf_tile_traffic(tile), error);
    return ok;
}

static bool use_slab(clf_execution *run, unsigned index, clf_error **error) {
    clf_binding *binding = &run->bindings[index];
    const clf_slab *slab = &binding->storage->slabs[run->lane->device->index];
    binding->memory = slab->buffer->memory;
    const clf_region *region =
        binding->bytes ? binding->region : clf_binding_source(binding)->region;
    binding->start = region->boxes[0].offset - slab->extent.begin;
    return binding->access == CLF_READ || clf_task_in_place(run->tile->job->task, index) ||
           prime(run, index, error);
}

bool clf_execution_attach(clf_execution *run, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < run->count; i++)
        if (run->bindings[i].place == CLF_IN_SLAB)
            ok = use_slab(run, i, error);
    return ok;
}

/* NULL unless the tile has scratch that the job's other tiles share. */
static clf_buffer *shared_scratch(const clf_execution *run) {
    unsigned scratch = clf_task_place(run->tile->job->task, CLF_SCRATCH);
    return run->bindings[scratch].place == CLF_SHARED ? run->borrowed[scratch] : NULL;
}

bool clf_execution_launch(clf_execution *run, const cl_program *programs, clf_error **error) {
    const clf_buffer *scratch = shared_scratch(run);
    const clf_tile *tile = run->tile;
    clf_passes passes = {tile->job->task,
                         tile->plan,
                         run->bindings,
                         programs,
                         tile->job->values,
                         clf_tile_traffic(tile),
                         .is_prepared = scratch && scratch->filled};
    size_t launches = run->lane->launches;
    bool ok = clf_enqueue_passes(&passes, run->lane, error);
    run->tile->was_launched = run->lane->launches != launches;
    for (unsigned i = 0; ok && i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_WRAPPED && binding->access != CLF_READ)
            ok = clf_publish(run->lane, binding->memory,
                             clf_span_of(binding->wrap.data, binding->wrap.bytes), error);
    }
    return ok;
}

static bool has_place(const clf_execution *run, clf_placing place) {
    for (unsigned i = 0; i < run->count; i++)
        if (run->bindings[i].place == place)
            return true;
    return false;
}

void clf_execution_unwrap(clf_execution *run) {
    for (unsigned i = 0; i < run->count; i++) {
        clf_wrap_release(run->wraps[i]);
        run->wraps[i] = NULL;
    }
}

static void release_buffers(clf_execution *run) {
    clf_execution_unwrap(run);
    if (has_place(run, CLF_POOLED) || has_place(run, CLF_SHARED))
        clf_pool_return(&run->tile->device->pool, run->borrowed, run->count);
}

static void unbind(clf_execution *run) {
    release_buffers(run);
    memset(run->bindings, 0, array_bytes(clf_task_buffer_count(run->tile->job->task)));
}

bool clf_execution_wrap(clf_execution *run) {
    clf_prime_on_host(run->tile, run->bindings);
    bool ok = clf_wrap_bindings(run->tile, run->bindings, run->wraps);
    if (!ok)
        unbind(run);
    return ok;
}

void clf_execution_free(clf_execution *run) {
    if (run)
        release_buffers(run);
    free(run);
}

/* With only borrowed buffers the passes are left running, to overlap other lanes' work. Nothing is
 * launched if `*is_bound` is set to false, and the tile must be bound anew. */
static bool compute(clf_execution *run, const cl_program *programs, bool *is_bound,
                    clf_error **error) {
    clf_device *device = run->lane->device;
    bool alone = device->traits.kind == CLF_DEVICE_CPU || has_place(run, CLF_WRAPPED);
    *is_bound = true;
    if (!alone && !has_place(run, CLF_IN_SLAB))
        return clf_execution_launch(run, programs, error);

    clf_prime_on_host(run->tile, run->bindings);
    clf_device_claim(device, alone);
    *is_bound = clf_wrap_bindings(run->tile, run->bindings, run->wraps);
    bool ok = !*is_bound ||
              (clf_execution_supply(run, run->lane, error) && clf_execution_attach(run, error) &&
               clf_execution_launch(run, programs, error));
    ok &= clf_lane_finish(run->lane, error);
    if (ok && *is_bound && shared_scratch(run))
        shared_scratch(run)->filled = true;
    clf_execution_unwrap(run);
    clf_device_yield(device, alone);
    if (!*is_bound)
        unbind(run);
    return ok;
}

/* It waits for the count, which may be more than there was room for. */
static bool download_list(const clf_execution *run, const clf_binding *list, clf_error **error) {
    size_t entry = run->tile->plan->partial_entry_bytes;
    clf_host_span span = clf_binding_on_host(list, 0);
    span.box.run = entry;
    if (!clf_download(run->lane, list->memory, list->start, span, error) ||
        !clf_lane_finish(run->lane, error))
        return false;
    size_t rest = clf_min(*(const uint32_t *)list->host * entry, list->bytes - entry);
    span.box = (clf_byte_box){entry, .run = rest};
    clf_tile_traffic(run->tile)->out += entry + rest;
    return !rest || clf_download(run->lane, list->memory, list->start + entry, span, error);
}

bool clf_execution_download(const clf_execution *run, clf_error **error) {
    for (unsigned i = 0; i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->access == CLF_READ || !binding->host)
            continue;
        bool is_copied = binding->place == CLF_POOLED && !binding->panel_bytes;
        if (is_copied && !binding->storage && run->tile->plan->partial_entry_bytes) {
            if (!download_list(run, binding, error))
                return false;
            continue;
        }
        for (unsigned b = 0; is_copied && b < clf_binding_boxes(binding); b++) {
            clf_byte_box place = clf_binding_on_device(binding, b);
            if (!clf_download_box(run->lane, binding->memory, &place,
                                  clf_binding_on_host(binding, b), error))
                return false;
        }
        if (is_copied || wraps_stand_in(run, i))
            clf_tile_traffic(run->tile)->out += binding->bytes;
    }
    return true;
}

static bool check_pads(const clf_execution *run, bool *is_overrun, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < run->count; i++)
        if (run->bindings[i].overrun && clf_pads_have_canary(operand_of(run, i)))
            ok =
                clf_pads_check(operand_of(run, i), &run->bindings[i], run->lane, is_overrun, error);
    return ok;
}

bool clf_execute(clf_tile *tile, clf_lane *lane, const cl_program *programs, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&tile->job->fleet->lock);
    clf_execution *run = clf_lane_open(lane, error) ? clf_execution_new(tile, error) : NULL;
    if (!run)
        return false;
    lane->job = tile->job->number;
    bool ok = true, is_overrun = false;
    for (bool is_bound = false; ok && !is_bound;)
        ok = clf_execution_borrow(run, lane, true, error) && clf_execution_upload(run, error) &&
             compute(run, programs, &is_bound, error);
    ok = ok && check_pads(run, &is_overrun, error) && clf_execution_download(run, error);
    ok &= clf_lane_finish(lane, error);
    /* An overrun fails the job, which marks all its outputs. The device has lost nothing. */
    tile->has_lost_data = !ok && !is_overrun && !clf_tile_roll_back(tile, *error);
    clf_execution_free(run);
    /* A driver may allocate on first use, so a buffer that it failed to must not be lent again. */
    if (!ok)
        clf_pool_trim(&lane->device->pool);
    if (tile->has_lost_data)
        clf_resident_explain_loss(error);
    return ok;
}
