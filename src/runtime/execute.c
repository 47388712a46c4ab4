#include "runtime/execute.h"

#include "base/copy.h"
#include "runtime/binding.h"
#include "runtime/pass.h"

typedef struct {
    const clf_tile *tile;
    clf_lane *lane;
    clf_traffic *traffic;
    clf_binding bindings[CLF_MAX_BUFFERS];
    clf_bound bound[CLF_MAX_BUFFERS];
    clf_buffer *borrowed[CLF_MAX_BUFFERS];
} execution;

static bool starts_as_zeros(const clf_binding *binding) {
    return binding->access == CLF_ZEROED || binding->access == CLF_SUMMED;
}

/* Gives a buffer on the device what it must start with. */
static bool prime(execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    const clf_bound *bound = &run->bound[index];
    if (starts_as_zeros(binding))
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

static void prime_on_host(const clf_binding *binding) {
    clf_host_span span = binding->host[0];
    if (starts_as_zeros(binding))
        clf_copy_in_parallel(span.data, NULL, span.bytes);
    else if (binding->access == CLF_SEEDED)
        clf_copy_in_parallel(span.data, binding[-1].host[0].data, span.bytes);
}

/* The first tile to come fills the buffer, and the others wait for it. */
static bool prime_once(execution *run, unsigned index, clf_error **error) {
    clf_buffer *buffer = run->borrowed[index];
    if (buffer->filled)
        return true;
    pthread_mutex_lock(&run->lane->device->exclusive);
    if (!buffer->filled) {
        bool ok = prime(run, index, error);
        buffer->filled = clf_lane_finish(run->lane, error) && ok;
    }
    bool filled = buffer->filled;
    pthread_mutex_unlock(&run->lane->device->exclusive);
    return filled;
}

static bool borrow(execution *run, clf_error **error) {
    clf_loan loans[CLF_MAX_BUFFERS] = {0};
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_POOLED || binding->place == CLF_SHARED)
            loans[i].bytes = binding->lead + clf_region_size(&binding->region);
        if (binding->place == CLF_SHARED)
            loans[i].key = clf_job_whole_key(run->tile->job, i);
    }
    return clf_pool_borrow(&run->lane->device->pool, loans, CLF_MAX_BUFFERS, run->borrowed, error);
}

/* Readies all that needs no lock. */
static bool upload(execution *run, clf_error **error) {
    bool ok = borrow(run, error);
    for (unsigned i = 0; ok && i < CLF_MAX_BUFFERS; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_WRAPPED)
            prime_on_host(binding);
        if (!run->borrowed[i])
            continue;
        run->bound[i].memory = run->borrowed[i]->memory;
        size_t start = binding->lead;
        for (unsigned p = 0; p < binding->region.count; p++) {
            run->bound[i].starts[p] = start;
            start += clf_range_size(binding->region.pieces[p]);
        }
        ok = binding->place == CLF_SHARED ? prime_once(run, i, error) : prime(run, i, error);
    }
    return ok;
}

static bool wrap(execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    clf_bound *bound = &run->bound[index];
    clf_host_span hull = clf_binding_hull(binding);
    for (unsigned p = 0; p < binding->region.count; p++)
        bound->starts[p] = (size_t)(binding->host[p].data - hull.data);
    bound->memory = clf_wrap(run->lane, hull, binding->access != CLF_READ, error);
    return bound->memory != NULL;
}

static bool use_slab(execution *run, unsigned index, clf_error **error) {
    const clf_binding *binding = &run->bindings[index];
    const clf_slab *slab = &binding->storage->slabs[run->lane->device->index];
    bool keeps = binding->access == CLF_READ || clf_task_in_place(run->tile->job->task, index);
    run->bound[index].memory = slab->buffer->memory;
    for (unsigned p = 0; p < binding->region.count; p++) {
        clf_range piece = binding->region.pieces[p];
        run->bound[index].starts[p] = piece.begin - slab->extent.begin;
        if (keeps && !clf_resident_fill(binding->storage, run->lane, piece, run->traffic, error))
            return false;
    }
    return keeps || prime(run, index, error);
}

static bool enqueue(execution *run, cl_program program, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < CLF_MAX_BUFFERS; i++) {
        if (run->bindings[i].place == CLF_WRAPPED)
            ok = wrap(run, i, error);
        else if (run->bindings[i].place == CLF_IN_SLAB)
            ok = use_slab(run, i, error);
    }
    const clf_task *task = run->tile->job->task;
    ok = ok && clf_enqueue_passes(task, &run->tile->plan, run->bound, run->lane, program, error);
    for (unsigned i = 0; ok && i < task->operand_count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_WRAPPED && binding->access != CLF_READ)
            ok = clf_download(run->lane, run->bound[i].memory, 0, clf_binding_hull(binding), error);
    }
    return ok;
}

/* With only borrowed buffers the passes are left running, to overlap other lanes' work. */
static bool compute(execution *run, cl_program program, clf_error **error) {
    clf_device *device = run->lane->device;
    bool exclusive = device->traits.kind == CLF_DEVICE_CPU;
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        exclusive |= run->bindings[i].place == CLF_WRAPPED || run->bindings[i].place == CLF_IN_SLAB;
    if (!exclusive)
        return enqueue(run, program, error);

    pthread_mutex_lock(&device->exclusive);
    bool ok = enqueue(run, program, error);
    ok &= clf_lane_finish(run->lane, error);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        if (run->bindings[i].place == CLF_WRAPPED && run->bound[i].memory)
            clf_unwrap(run->bound[i].memory);
    pthread_mutex_unlock(&device->exclusive);
    return ok;
}

static bool download(const execution *run, clf_error **error) {
    for (unsigned i = 0; i < run->tile->job->task->operand_count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place != CLF_POOLED || binding->access == CLF_READ)
            continue;
        if (!clf_download(run->lane, run->bound[i].memory, binding->lead, binding->host[0], error))
            return false;
        run->traffic->out += binding->host[0].bytes;
    }
    return true;
}

/* A kernel that failed may have done any part of an update. Returns false if the slab was all that
 * had the data. */
static bool discard_updates(const execution *run) {
    const clf_task *task = run->tile->job->task;
    bool has_copy = true;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_binding *binding = &run->bindings[i];
        if (binding->place == CLF_IN_SLAB && clf_task_in_place(task, i))
            has_copy &= clf_resident_discard(binding->storage, run->lane->device,
                                             clf_region_hull(&binding->region));
    }
    return has_copy;
}

bool clf_execute(clf_tile *tile, clf_lane *lane, cl_program program, clf_error **error) {
    if (!clf_lane_open(lane, error))
        return false;
    execution run = {
        .tile = tile, .lane = lane, .traffic = &tile->job->traffic[lane->device->index]};
    clf_bind(tile, run.bindings);
    size_t launches = lane->launches;
    bool ok = upload(&run, error) && compute(&run, program, error) && download(&run, error);
    ok &= clf_lane_finish(lane, error);
    clf_pool_return(&lane->device->pool, run.borrowed, CLF_MAX_BUFFERS);
    if (ok)
        return true;
    /* A driver may allocate on first use, so a buffer that it failed to must not be lent again. */
    clf_pool_trim(&lane->device->pool);
    tile->has_lost_data = lane->launches != launches && !discard_updates(&run);
    if (tile->has_lost_data)
        clf_resident_explain_loss(error);
    return false;
}
