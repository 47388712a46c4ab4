#include "runtime/placing/placement.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/data/slabs.h"
#include "runtime/express/express.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/device_choice.h"
#include "runtime/placing/home.h"
#include "runtime/placing/readiness.h"
#include "runtime/tiles/copies.h"

/* How far finished tiles may run ahead of the writers. */
#define LOOKAHEAD_BYTES (96 * CLF_MIB)

/* Streams must be run in order, so a job that has one works on resident arrays from the host. */
static bool may_use_slabs(const clf_job *job) {
    bool resident = false, copies = false;
    for (unsigned i = 0; i < job->task->operand_count; i++)
        resident |= clf_task_may_use_slab(job->task, i);
    for (const clf_device *device = job->fleet->devices;
         device < job->fleet->devices + job->fleet->device_count; device++)
        copies |= device->selected && !device->traits.shares_memory;
    return resident && copies && !job->io.has_reader && !job->io.has_writer &&
           !job->queue.runs_alone;
}

/* Only the devices that the job starts on are fitted, so that a reserve costs a small job
 * nothing. */
static bool choose_devices(clf_job *job, clf_error **error) {
    clf_error *refusal = NULL;
    bool has_chosen = false;
    while (!has_chosen && clf_choose_devices(job, may_use_slabs(job), CLF_ANY_DEVICE)) {
        if (job->express.is_allowed && clf_express_prepare(job, true))
            break;
        has_chosen = true;
        for (unsigned i = 0; i < job->schedule.device_count; i++) {
            job->devices[i].setup.fitted = false;
            if (clf_participant_is_active(&job->devices[i].participant))
                has_chosen &= clf_fit(job, &job->fleet->devices[i], &refusal);
        }
    }
    if (!has_chosen && !job->express.ticket)
        clf_error_share(error, job->device_error ? job->device_error : refusal);
    clf_error_release(refusal);
    return has_chosen || job->express.ticket;
}

static clf_division division_of(const clf_job *job) {
    for (unsigned i = 0; may_use_slabs(job) && i < job->schedule.device_count; i++)
        if (clf_participant_is_active(&job->devices[i].participant) &&
            !job->fleet->devices[i].traits.shares_memory)
            return CLF_ANCHORED;
    if (job->schedule.adapts || job->schedule.fixed_steps)
        return CLF_PULLED;
    return job->io.has_reader || job->io.has_writer ? CLF_CYCLIC : CLF_SHARED_OUT;
}

/* A device that fails to make a slab may still manage tiles. */
static bool reserve(clf_job *job, clf_storage *storage, clf_device *device, clf_range range) {
    clf_error *error = NULL;
    bool kept = false;
    if (!clf_slab_reserve(storage, device, range, &kept, &job->devices[device->index].traffic,
                          &error))
        clf_fleet_warn(job->fleet, "%s; a resident array stays in host memory",
                       clf_error_message(error));
    clf_error_release(error);
    return kept;
}

/* Readies the resident arrays for a device's share: in its slabs if it can, or else on the host. */
static bool gather(clf_job *job, clf_device *device, clf_range share, clf_error **error) {
    const clf_task *task = job->task;
    bool *in_slab = job->devices[device->index].setup.in_slab;
    bool keeps = !device->traits.shares_memory;
    clf_tile_plan plan;
    clf_task_plan(task, &device->traits, share, &plan);
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        clf_storage *storage = operand->array.storage;
        const clf_region *region = &plan.regions[i];
        if (!storage->slabs || !plan.regions[clf_task_held(task, i)].count)
            continue;
        if (clf_task_in_place(task, i))
            in_slab[i] = in_slab[i - 1];
        else if (keeps && region->count && clf_task_may_use_slab(task, i))
            in_slab[i] = reserve(job, storage, device, clf_region_hull(region));
        const clf_device *holder = in_slab[i] ? device : NULL;
        if (clf_operand_needs_fetching(operand) && !clf_job_fetch(job, i, region, holder, error))
            return false;
    }
    return true;
}

static bool place_shares(clf_job *job, clf_error **error) {
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_device *device = &job->fleet->devices[i];
        clf_range share = job->devices[i].participant.share;
        if (!clf_range_size(share))
            continue;
        job->round.anchor = i;
        clf_waive_demand(job, i);
        if (!gather(job, device, share, error) || !clf_fit(job, device, error))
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
            step_bytes += clf_divide_up(clf_range_size(operand->array.bytes), job->task->steps);
        bool is_needed = storage->slabs && !operand->untiled && clf_operand_needs_fetching(operand);
        clf_region region = clf_operand_region(operand);
        if (is_needed && !clf_job_fetch(job, i, &region, NULL, error))
            return false;
    }
    if (step_bytes)
        job->schedule.lookahead = clf_divide_up(LOOKAHEAD_BYTES, step_bytes);
    return true;
}

bool clf_place_at_once(clf_job *job, int leader, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    if (!clf_job_check_inputs(job, NULL))
        return false;
    if (job->task->run_on_host && !clf_home_choose(job, leader)) {
        bool runs = leader == CLF_ANY_DEVICE && clf_home_is_brief(job);
        if (runs)
            clf_home_run(job, error);
        return runs;
    }
    if (!job->express.is_allowed || !clf_choose_devices(job, may_use_slabs(job), leader))
        return false;
    bool follows =
        leader == CLF_ANY_DEVICE || clf_participant_is_active(&job->devices[leader].participant);
    if (follows && !clf_express_prepare(job, false))
        clf_job_hold_arrays(job, false);
    return false;
}

bool clf_place(clf_job *job, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    /* A job that runs alone may first have to evict its own arrays' slabs. */
    clf_job_hold_arrays(job, !job->queue.runs_alone);
    if (!clf_job_check_inputs(job, error))
        return false;
    if (job->task->run_on_host && !clf_home_choose(job, CLF_ANY_DEVICE))
        return clf_home_run(job, error);
    if (job->task->steps && !choose_devices(job, error))
        return false;
    if (job->express.ticket)
        return true;
    clf_job_hold_arrays(job, true);
    if (!clf_job_open_streams(job, error) || !clf_make_copies(job, false, error))
        return false;
    if (!job->task->steps)
        return true;
    clf_backlog_add(job, 1);
    clf_schedule_open(&job->schedule, division_of(job), clf_now());
    return job->schedule.division == CLF_ANCHORED ? place_shares(job, error)
                                                  : place_on_host(job, error);
}

bool clf_place_again_alone(clf_job *job) {
    bool lacks_room = false;
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        lacks_room |= job->devices[i].setup.lacks_room;
    if (!lacks_room || job->queue.runs_alone)
        return false;
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_job_device *per_device = &job->devices[i];
        clf_waive_demand(job, i);
        per_device->refused &= !per_device->setup.lacks_room;
        per_device->setup = (clf_job_setup){0};
    }
    clf_backlog_clear(job);
    clf_job_hold_arrays(job, false);
    return true;
}

bool clf_place_returned(clf_job *job, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    const clf_task *task = job->task;
    const clf_range_set *returned = &job->schedule.returned;
    /* Regions are the same for every device that can run the task. */
    const clf_device *device = &job->fleet->devices[job->round.anchor];
    bool ok = true;
    for (size_t r = 0; ok && r < returned->count; r++) {
        clf_tile_plan plan;
        clf_task_plan(task, &device->traits, returned->ranges[r], &plan);
        for (unsigned i = 0; ok && i < task->operand_count; i++)
            if (clf_operand_needs_fetching(&task->operands[i]))
                ok = clf_job_fetch(job, i, &plan.regions[i], NULL, error);
    }
    return ok;
}
