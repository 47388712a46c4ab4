#include "runtime/express/ticket.h"
#include "runtime/completion.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/express/feeder.h"
#include "runtime/placing/backlog.h"
#include "runtime/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

clf_ticket *clf_ticket_new(clf_job *job, clf_device *device, const clf_fitting *fitting) {
    clf_ticket *ticket = malloc(sizeof *ticket);
    if (!ticket)
        return NULL;
    memset(ticket, 0, offsetof(clf_ticket, commands.list));
    double expected = clf_participant_expected(&job->devices[device->index].participant);
    ticket->job = job;
    ticket->device = device;
    ticket->fitting = fitting;
    ticket->seconds = expected > 0 ? expected : CLF_UNKNOWN_SECONDS;
    ticket->occupancy = fmax(fitting->occupancy, 1.0 / clf_tiling_express_lanes(&device->traits));
    ticket->has_downloads = fitting->plan.partial_bytes > 0;
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        ticket->has_slabs |= job->uses[i].on_device;
        ticket->has_downloads |= !job->uses[i].on_device && job->uses[i].exclusive;
    }
    ticket->tile = clf_tile_open_express(job, device, &fitting->plan);
    if (ticket->tile && (!device->traits.shares_memory || clf_stage_unwrappable(ticket->tile)))
        return ticket;
    clf_ticket_free(ticket);
    return NULL;
}

void clf_ticket_free(clf_ticket *ticket) {
    clf_execution_free(ticket->run);
    clf_tile_free(ticket->tile);
    clf_error_release(ticket->error);
    free(ticket);
}

/* It may have followed a job that was then cancelled, so its inputs are checked only now. */
static void conclude(clf_ticket *ticket) {
    clf_job *job = ticket->job;
    clf_execution_free(ticket->run);
    ticket->run = NULL;
    if (job->is_cancelled)
        clf_job_fail_as_cancelled(job);
    clf_job_check_inputs(job, &job->error);
    clf_tile_commit(ticket->tile, &job->error);
    if (job->round.accumulator_due && !job->error)
        clf_accumulator_close(job->accumulator, job->task, &(clf_task *){NULL}, &job->error);
    clf_tile_free(ticket->tile);
    ticket->tile = NULL;
    clf_status_succeed(&job->fleet->statuses[ticket->device->index]);
    clf_job_conclude(job);
}

void clf_tickets_end(clf_ticket *list) {
    clf_fleet *fleet = list->job->fleet;
    for (clf_ticket *ticket = list; ticket; ticket = ticket->next)
        conclude(ticket);
    double now = clf_now();
    pthread_mutex_lock(&fleet->lock);
    for (clf_ticket *ticket = list; ticket; ticket = ticket->next) {
        clf_job *job = ticket->job;
        clf_job_device *per_device = &job->devices[ticket->device->index];
        per_device->tiles = 1;
        per_device->steps = job->schedule.steps;
        per_device->busy_seconds = ticket->busy_seconds;
        job->ended_at = now;
        clf_job_set_remove(&fleet->feeders[ticket->device->index].given, job->queue.slot);
        clf_job_retain(job); /* So that it is not freed under the lock. */
        clf_queue_remove(job);
    }
    clf_fleet_unlock(fleet);
    for (clf_ticket *ticket = list, *next; ticket; ticket = next) {
        next = ticket->next;
        clf_job_drop(ticket->job);
        clf_ticket_free(ticket);
    }
}

/* An earlier job may have to run again, on data that this one has written over. Marking what was
 * lost makes that fail, and this job's own second run clears the mark. */
void clf_ticket_roll_back(const clf_ticket *ticket, clf_error *cause) {
    const clf_task *task = ticket->job->task;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_storage *storage = task->operands[i].array.storage;
        if (!clf_ticket_has_slab(ticket, i) || !clf_operand_written(&task->operands[i]) ||
            (clf_task_in_place(task, i) && !ticket->is_launched))
            continue;
        clf_range range = clf_region_hull(&ticket->fitting->plan.regions[i]);
        if (clf_resident_discard(storage, ticket->device, range, clf_task_in_place(task, i)))
            continue;
        clf_error *loss = NULL;
        clf_error_share(&loss, cause);
        clf_resident_explain_loss(&loss);
        clf_storage_record(storage, range, loss);
        clf_error_release(loss);
    }
}
