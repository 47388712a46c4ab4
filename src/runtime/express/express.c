#include "runtime/express/express.h"

#include "base/clock.h"
#include "plan/sizing.h"
#include "runtime/built.h"
#include "runtime/data/slabs.h"
#include "runtime/express/ticket.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/readiness.h"
#include "runtime/tiles/pads.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These limits are for a device that shares the host's memory. A resident array gets a slab there,
 * which lets jobs on it follow each other, only up to the first. A job that keeps every core busy
 * is express only if its data is within the second. */
#define SLAB_BYTES (CLF_MIB / 4)
#define FILLING_BYTES (512 * 1024.0)

bool clf_express_suits(const clf_task *task) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_storage *storage = task->operands[i].array.storage;
        if (clf_storage_is_stream(storage) || (storage->slabs && !clf_task_may_use_slab(task, i)))
            return false;
    }
    return task->steps && !task->copy_count && !task->needs_continuation;
}

static void set_in_slabs(clf_job *job, unsigned device, bool in_slabs) {
    for (unsigned i = 0; i < job->task->operand_count; i++)
        job->devices[device].setup.in_slab[i] = in_slabs && job->uses[i].on_device;
}

static bool is_small_enough(const clf_task *task, const clf_device *device, double occupancy) {
    size_t staging_buffers = 0;
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_array *array = &task->operands[i].array;
        if (array->storage->slabs && device->traits.shares_memory &&
            array->storage->bytes > SLAB_BYTES)
            return false;
        if (!array->storage->slabs && array->storage->pinned.device != device)
            staging_buffers += clf_range_size(array->bytes);
    }
    return device->traits.shares_memory
               ? occupancy < 1 || clf_task_bytes(task, false) <= FILLING_BYTES
               : staging_buffers <= 2 * CLF_MAX_STAGING_BYTES;
}

static void describe_range(const clf_task *task, clf_fitting *fitting, const clf_traits *traits) {
    double units = (double)clf_max(traits->compute_units, 1);
    for (unsigned i = 0, launches = 0; i < fitting->plan.pass_count; i++) {
        clf_pass room;
        const clf_pass *pass = clf_task_pass(task, traits, &fitting->plan, i, &room);
        if (!pass->kernel)
            continue;
        const clf_grid *grid = &pass->grid;
        double groups = grid->local[0] ? 1 : 1.0 / CLF_MAX_CHOSEN_GROUP;
        uint64_t grid_hash = 0;
        for (unsigned d = 0; d < grid->dimensions; d++) {
            const size_t sizes[] = {grid->global[d], grid->local[d], grid->offset[d]};
            groups *= (double)clf_divide_up(sizes[0], clf_max(sizes[1], 1));
            grid_hash = clf_hash(grid_hash, sizes, sizeof sizes);
        }
        fitting->grid_hash = launches++ ? 0 : grid_hash;
        fitting->occupancy = fmax(fitting->occupancy, fmin(groups / units, 1));
    }
}

/* An express lane has no staging to close a box's gaps in, and can't wait for a panel or for a
 * canary. */
static bool is_simple(const clf_task *task, const clf_tile_plan *plan) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (clf_task_overrun(task, plan, i) && clf_pads_have_canary(operand))
            return false;
        /* A slab's inputs are supplied on another lane. */
        bool is_moved = !clf_task_may_use_slab(task, i) || operand->access == CLF_ZEROED ||
                        (operand->access == CLF_SEEDED && !clf_task_in_place(task, i));
        for (unsigned b = 0; b < plan->regions[i].count; b++)
            if (clf_plan_panel_bytes(plan, i) ||
                (is_moved && clf_box_has_gaps(&plan->regions[i].boxes[b])))
                return false;
    }
    return true;
}

/* Fills in the fitting. Returns false if it can't be known yet, as before the programs are
 * built. */
static bool work_out(clf_job *job, clf_device *device, clf_fitting *fitting) {
    const clf_task *task = job->task;
    clf_variant variant;
    set_in_slabs(job, device->index, true);
    bool fits = clf_fit_as_is(job, device, &variant, &fitting->tiling);
    set_in_slabs(job, device->index, false);
    if (!fits || fitting->tiling.most < task->steps)
        return fits;
    clf_task_plan(task, &device->traits, (clf_range){0, task->steps}, &fitting->plan);
    describe_range(task, fitting, &device->traits);
    if (!is_simple(task, &fitting->plan) || !is_small_enough(task, device, fitting->occupancy))
        return true;
    fitting->programs = clf_built_find(job->task, device);
    return fitting->programs != NULL;
}

static const clf_fitting *fitting_for(clf_job *job, clf_device *device) {
    clf_task *task = job->task;
    for (const clf_fitting *known = task->fittings; known; known = known->next)
        if (known->device == device->index)
            return known;
    clf_fitting *fitting = malloc(sizeof *fitting);
    if (fitting)
        memset(fitting, 0, offsetof(clf_fitting, plan));
    if (!fitting || !work_out(job, device, fitting)) {
        free(fitting);
        return NULL;
    }
    fitting->device = device->index;
    while (!atomic_compare_exchange_weak(&task->fittings, &fitting->next, fitting))
        continue;
    return fitting;
}

/* The job's device, if it has only one, and that has the job's programs. Otherwise NULL. */
static clf_device *lone_device(const clf_job *job) {
    clf_device *found = NULL;
    for (unsigned i = 0; i < job->schedule.device_count; i++) {
        bool is_active = clf_participant_is_active(&job->devices[i].participant);
        if (job->devices[i].warms || (is_active && found))
            return NULL;
        found = is_active ? &job->fleet->devices[i] : found;
    }
    return found && clf_tiling_express_lanes(&found->traits) &&
                   clf_status_warmth(&job->fleet->statuses[found->index], job->task->family) ==
                       CLF_WARM
               ? found
               : NULL;
}

static bool is_one_tile(clf_job *job, const clf_device *device, const clf_fitting *fitting) {
    clf_schedule *schedule = &job->schedule;
    clf_participant *participant = schedule->participants[device->index];
    double now = clf_now();
    participant->tiling = fitting->tiling;
    participant->displays = job->fleet->statuses[device->index].displays;
    clf_schedule_open(schedule, CLF_PULLED, now);
    return clf_tile_steps(schedule, device->index, schedule->steps, now) >= schedule->steps;
}

static bool is_elsewhere(clf_storage *storage, const clf_device *device, const clf_region *region) {
    for (unsigned i = 0; i < storage->fleet->device_count; i++)
        if (i != device->index && clf_resident_only_on(storage, i, region))
            return true;
    return false;
}

/* What fails here is tried again, and reported, when the job is placed in the usual way. */
static bool ready_slab(clf_job *job, unsigned index, clf_device *device, const clf_region *region,
                       bool may_wait) {
    const clf_operand *operand = &job->task->operands[index];
    clf_storage *storage = operand->array.storage;
    bool ok = clf_slab_covers(storage, device, clf_region_hull(region));
    if (!ok && may_wait)
        clf_slab_reserve(storage, device, clf_region_hull(region), &ok,
                         &job->devices[device->index].traffic, NULL);
    if (!ok || clf_operand_written(operand))
        return ok;
    return may_wait ? clf_job_fetch(job, index, region, device, NULL)
                    : !is_elsewhere(storage, device, region);
}

bool clf_express_prepare(clf_job *job, bool may_wait) {
    clf_device *device = lone_device(job);
    const clf_fitting *fitting = device ? fitting_for(job, device) : NULL;
    if (!fitting || !fitting->programs || !is_one_tile(job, device, fitting))
        return false;
    clf_job_hold_arrays(job, true);
    for (unsigned i = 0; i < job->task->operand_count; i++)
        if (job->uses[i].on_device && fitting->plan.regions[i].count &&
            !ready_slab(job, i, device, &fitting->plan.regions[i], may_wait))
            return false;
    set_in_slabs(job, device->index, true);
    job->express.ticket = clf_ticket_new(job, device, fitting);
    if (!job->express.ticket) {
        set_in_slabs(job, device->index, false);
        return false;
    }
    clf_backlog_add(job, job->express.ticket->occupancy);
    CLF_LOG(job->fleet, CLF_LOG_DEBUG, "job %" PRIu64 " is one tile, so it goes express",
            job->number);
    return true;
}

void clf_express_undo(clf_job *job) {
    set_in_slabs(job, job->express.ticket->device->index, false);
    clf_ticket_free(job->express.ticket);
    job->express.ticket = NULL;
    clf_backlog_clear(job);
    clf_job_hold_arrays(job, false);
}
