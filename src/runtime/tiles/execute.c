#include "runtime/tiles/execute.h"

#include "base/error.h"
#include "runtime/tiles/filling.h"

#include <stdlib.h>
#include <string.h>

/* The bytes of an execution's arrays. */
static size_t array_bytes(unsigned count) {
    return count *
           (sizeof(clf_binding) + sizeof(clf_bound) + sizeof(clf_buffer *) + sizeof(clf_wrap *));
}

clf_execution *clf_execution_new(clf_tile *tile, clf_error **error) {
    unsigned count = clf_task_buffer_count(tile->job->task);
    clf_execution *run = calloc(1, sizeof *run + array_bytes(count));
    if (!clf_allocated(run, error))
        return NULL;
    *run = (clf_execution){tile, NULL, &tile->job->devices[tile->device->index].traffic, count,
                           .bindings = (clf_binding *)(run + 1)};
    run->bound = (clf_bound *)(run->bindings + count);
    run->borrowed = (clf_buffer **)(run->bound + count);
    run->wraps = (clf_wrap **)(run->borrowed + count);
    return run;
}

/* Gives a buffer on the device what it must start with. */
static bool prime(clf_execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    const clf_bound *bound = &run->bound[index];
    if (clf_binding_starts_as_zeros(binding))
        return clf_zero_on_device(run->lane, bound->memory, bound->starts[0],
                                  clf_region_size(&binding->region), error);
    const clf_binding *from = binding - (binding->access == CLF_SEEDED);
    for (unsigned p = 0; binding->access != CLF_WRITE && p < binding->region.count; p++) {
        if (!clf_upload(run->lane, from->host[p], bound->memory, bound->starts[p], error))
            return false;
        run->traffic->in += from->host[p].bytes;
    }
    return true;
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
        loans[i].bytes = binding->lead + binding->bytes;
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
    const clf_binding *binding = &run->bindings[index];
    clf_bound *bound = &run->bound[index];
    *bound = (clf_bound){run->borrowed[index]->memory, .pitch = binding->host[0].rows.width};
    size_t start = binding->lead;
    for (unsigned p = 0; p < binding->region.count; p++) {
        bound->starts[p] = start;
        start += clf_range_size(binding->region.pieces[p]);
    }
    if (binding->is_window) {
        bound->source = binding[-(binding->access == CLF_SEEDED)].host;
        bound->target = binding->host;
        bound->traffic = run->traffic;
        return true;
    }
    if (binding->place != CLF_SHARED)
        return prime(run, index, error);
    if (binding->storage)
        return clf_fill_shared(run->lane, run->borrowed[index], binding->lead, binding->host[0],
                               run->traffic, error);
    bound->shared = run->borrowed[index];
    return true;
}

/* A staging buffer that stands in for host memory which could not be wrapped counts as a transfer.
 */
static bool is_staged(const clf_execution *run, unsigned index) {
    const clf_task *task = run->tile->job->task;
    return run->bindings[index].place == CLF_WRAPPED && run->tile->is_express &&
           index < task->operand_count && run->tile->staging_buffers[index] &&
           !clf_task_in_place(task, index);
}

bool clf_execution_upload(clf_execution *run, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (is_staged(run, i) && (binding->access == CLF_READ || binding->access == CLF_SEEDED))
            run->traffic->in += binding->bytes;
        ok = !run->borrowed[i] || ready_borrowed(run, i, error);
    }
    return ok;
}

static bool use_slab(clf_execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    const clf_slab *slab = &binding->storage->slabs[run->lane->device->index];
    bool keeps = binding->access == CLF_READ || clf_task_in_place(run->tile->job->task, index);
    run->bound[index].memory = slab->buffer->memory;
    run->bound[index].pitch = binding->host[0].rows.pitch;
    for (unsigned p = 0; p < binding->region.count; p++) {
        clf_range piece = binding->region.pieces[p];
        run->bound[index].starts[p] = piece.begin - slab->extent.begin;
        if (keeps && !run->tile->is_express &&
            !clf_resident_fill(binding->storage, run->lane, piece, run->traffic, error))
            return false;
    }
    return keeps || prime(run, index, error);
}

bool clf_execution_attach(clf_execution *run, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < run->count; i++)
        if (run->bindings[i].place == CLF_IN_SLAB)
            ok = use_slab(run, i, error);
    return ok;
}

bool clf_execution_launch(clf_execution *run, const cl_program *programs, clf_error **error) {
    const clf_task *task = run->tile->job->task;
    bool ok = clf_enqueue_passes(task, run->tile->plan, run->bound, run->lane, programs, error);
    for (unsigned i = 0; ok && i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_WRAPPED && binding->access != CLF_READ)
            ok = clf_publish(run->lane, run->bound[i].memory, binding->wrap, error);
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
    memset(run->bindings, 0, array_bytes(run->count));
}

bool clf_execution_wrap(clf_execution *run) {
    clf_prime_on_host(run->tile, run->bindings);
    bool ok = clf_wrap_bindings(run->tile, run->bindings, run->wraps, run->bound);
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
    *is_bound = clf_wrap_bindings(run->tile, run->bindings, run->wraps, run->bound);
    bool ok = !*is_bound ||
              (clf_execution_attach(run, error) && clf_execution_launch(run, programs, error));
    ok &= clf_lane_finish(run->lane, error);
    unsigned scratch = clf_task_place(run->tile->job->task, CLF_SCRATCH);
    if (ok && *is_bound && run->bound[scratch].shared)
        run->borrowed[scratch]->filled = true;
    clf_execution_unwrap(run);
    clf_device_yield(device, alone);
    if (!*is_bound)
        unbind(run);
    return ok;
}

bool clf_execution_download(const clf_execution *run, clf_error **error) {
    for (unsigned i = 0; i < run->count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (is_staged(run, i) && binding->access != CLF_READ)
            run->traffic->out += binding->bytes;
        if (binding->place != CLF_POOLED || binding->access == CLF_READ || binding->is_window ||
            !binding->host[0].data)
            continue;
        if (!clf_download(run->lane, run->bound[i].memory, binding->lead, binding->host[0], error))
            return false;
        run->traffic->out += binding->host[0].bytes;
    }
    return true;
}

/* A kernel that failed may have done any part of an update. Returns false if the slab was all that
 * had the data. */
static bool discard_updates(const clf_execution *run) {
    const clf_task *task = run->tile->job->task;
    bool has_copy = true;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_IN_SLAB && clf_task_in_place(task, i))
            has_copy &= clf_resident_discard(binding->storage, run->lane->device,
                                             clf_region_hull(&binding->region), true);
    }
    return has_copy;
}

bool clf_execute(clf_tile *tile, clf_lane *lane, const cl_program *programs, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&tile->job->fleet->lock);
    clf_execution *run = clf_lane_open(lane, error) ? clf_execution_new(tile, error) : NULL;
    if (!run)
        return false;
    size_t launches = lane->launches;
    lane->job = tile->job->number;
    bool ok = true;
    for (bool is_bound = false; ok && !is_bound;)
        ok = clf_execution_borrow(run, lane, true, error) && clf_execution_upload(run, error) &&
             compute(run, programs, &is_bound, error);
    ok = ok && clf_execution_download(run, error);
    ok &= clf_lane_finish(lane, error);
    tile->has_lost_data = !ok && lane->launches != launches && !discard_updates(run);
    clf_execution_free(run);
    /* A driver may allocate on first use, so a buffer that it failed to must not be lent again. */
    if (!ok)
        clf_pool_trim(&lane->device->pool);
    if (tile->has_lost_data)
        clf_resident_explain_loss(error);
    return ok;
}
