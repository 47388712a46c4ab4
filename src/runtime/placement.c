#include "runtime/placement.h"

#include "base/error.h"
#include "runtime/copies.h"

/* How far finished tiles may run ahead of the writers. */
#define WINDOW_BYTES (96 * CLF_MIB)

static clf_route route_of(const clf_task *task, unsigned index, const clf_device *device,
                          bool in_slab) {
    const clf_operand *operand = &task->operands[index];
    const clf_storage *storage = operand->array.storage;
    if (in_slab || operand->untiled || operand->whole || operand->access == CLF_SUMMED)
        return CLF_ROUTE_RESIDENT;
    if (clf_storage_is_stream(storage))
        return CLF_ROUTE_STREAM;
    if (clf_task_in_place(task, index) || (operand->isolated && device->traits.shares_memory))
        return CLF_ROUTE_PRIVATE;
    if (device->traits.shares_memory)
        return CLF_ROUTE_SHARED;
    return storage->pinned.device == device ? CLF_ROUTE_DIRECT : CLF_ROUTE_STAGED;
}

static void report_no_room(const clf_task *task, const clf_device *device,
                           const clf_tiling_request *request, clf_error **error) {
    unsigned largest = 0;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_cost_bytes(request->buffers[i], task->grain) >
            clf_cost_bytes(request->buffers[largest], task->grain))
            largest = i;
    clf_cost cost = request->buffers[largest];
    CLF_FAIL(error, CLF_ERROR_MEMORY,
             "the smallest tile needs %zu bytes, %zu of them for %s`%s`, and device %u (%s) may "
             "use %zu, with at most %zu in one buffer",
             clf_tiling_bytes(request, task->grain), clf_cost_bytes(cost, task->grain),
             cost.per_step ? "" : "the whole of ", task->operands[largest].name, device->index,
             device->name, request->memory_at_most,
             clf_min(request->max_buffer, request->memory_at_most));
}

/* Sizes the device's tiles, given the slabs that it has for the job. */
static bool size_tiles(clf_job *job, clf_device *device, clf_error **error) {
    const clf_task *task = job->task;
    const clf_part *part = &job->parts[device->index];
    clf_tiling_request request = {
        .grain = task->grain,
        .multiple = part->variant.multiple,
        .max_steps = clf_min(part->variant.max_steps, clf_round_up(task->steps, task->grain)),
        .enough_steps = part->variant.enough_steps,
        .fixed_steps = job->schedule.fixed_steps,
        .max_buffer = device->traits.max_buffer,
        .lanes = clf_fleet_lanes(job->fleet, device->index),
        .serial = device->traits.kind == CLF_DEVICE_CPU,
    };
    clf_pool_room(&device->pool, &request.memory, &request.memory_at_most);
    for (unsigned i = 0; i < CLF_MAX_BUFFERS; i++)
        if (i >= task->operand_count || !part->in_slab[i])
            request.buffers[i] = part->variant.buffers[i];
    request.buffers[CLF_CONSTANTS].fixed = task->constant_bytes;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_route route = route_of(task, i, device, part->in_slab[i]);
        request.route = route > request.route ? route : request.route;
    }

    clf_tiling *tiling = &job->schedule.seats[device->index].tiling;
    *tiling = clf_tiling_choose(&request);
    if (!tiling->lanes)
        report_no_room(task, device, &request, error);
    return tiling->lanes > 0;
}

/* Seats each device that can run the task, and fails only if none can. */
static bool seat_devices(clf_job *job, clf_error **error) {
    clf_error *refusal = NULL;
    bool seated = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_device *device = &job->fleet->devices[i];
        if (!device->selected)
            continue;
        const char *why = job->task->variant(job->task, &device->traits, &job->parts[i].variant);
        if (why) {
            CLF_FAIL(&refusal, CLF_ERROR_UNSUPPORTED, "device %u (%s) %s", i, device->name, why);
        } else if (size_tiles(job, device, &refusal)) {
            job->schedule.seats[i].speed = clf_traits_speed(&device->traits);
            seated = true;
        }
    }
    if (!seated)
        clf_error_share(error, refusal);
    clf_error_release(refusal);
    clf_schedule_unseat_spares(&job->schedule);
    return seated;
}

static bool may_use_slab(const clf_task *task, unsigned index) {
    const clf_operand *operand = &task->operands[index];
    if (operand->access == CLF_SEED)
        return clf_task_in_place(task, index + 1) && !operand[1].off_slab &&
               operand->array.storage == operand[1].array.storage && operand->array.storage->slabs;
    return operand->array.storage->slabs && !operand->off_slab;
}

/* Streams must be run in order, so a job that has one works on resident arrays from the host. */
static bool uses_slabs(const clf_job *job) {
    bool resident = false, copies = false;
    for (unsigned i = 0; i < job->task->operand_count; i++)
        resident |= may_use_slab(job->task, i);
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        copies |= job->schedule.seats[i].speed > 0 && !job->fleet->devices[i].traits.shares_memory;
    return resident && copies && !job->has_reader && !job->has_writer;
}

/* Readies the resident arrays for a device's share: in its slabs if it can, or else on the host. */
static bool gather(clf_job *job, clf_device *device, clf_range share, clf_error **error) {
    const clf_task *task = job->task;
    bool *in_slab = job->parts[device->index].in_slab;
    clf_tile_plan plan;
    clf_task_plan(task, &device->traits, share, &plan);
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        clf_storage *storage = operand->array.storage;
        const clf_region *region = &plan.regions[i];
        if (!storage->slabs || !region->count)
            continue;
        if (clf_task_in_place(task, i))
            in_slab[i] = in_slab[i - 1];
        else if (!device->traits.shares_memory && may_use_slab(task, i) &&
                 !clf_resident_reserve(storage, device, clf_region_hull(region), &in_slab[i],
                                       error))
            return false;
        for (unsigned p = 0; !clf_operand_written(operand) && p < region->count; p++)
            if (!clf_resident_fetch(storage, region->pieces[p], in_slab[i] ? device : NULL,
                                    job->traffic, error))
                return false;
    }
    return true;
}

static bool place_shares(clf_job *job, clf_error **error) {
    clf_schedule_divide(&job->schedule);
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_device *device = &job->fleet->devices[i];
        clf_range share = job->schedule.seats[i].share;
        if (clf_range_size(share) &&
            !(gather(job, device, share, error) && size_tiles(job, device, error)))
            return false;
    }
    return true;
}

static bool place_on_host(clf_job *job, clf_error **error) {
    size_t step_bytes = 0;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        clf_storage *storage = operand->array.storage;
        if (storage->kind == CLF_STORAGE_WRITER && !operand->untiled)
            step_bytes += clf_divide_up(storage->bytes, job->task->steps);
        if (storage->slabs && !clf_operand_written(operand) &&
            !clf_resident_fetch(storage, operand->array.bytes, NULL, job->traffic, error))
            return false;
    }
    if (step_bytes)
        job->schedule.window = clf_divide_up(WINDOW_BYTES, step_bytes);
    return true;
}

bool clf_place(clf_job *job, clf_error **error) {
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (!clf_operand_written(operand) &&
            !clf_storage_check(operand->array.storage, operand->array.bytes, error))
            return false;
    }
    if (!job->task->steps)
        return clf_make_copies(job, false, error);
    return seat_devices(job, error) && clf_make_copies(job, false, error) &&
           (uses_slabs(job) ? place_shares(job, error) : place_on_host(job, error));
}
