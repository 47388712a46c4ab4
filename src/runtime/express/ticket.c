#include "runtime/express/ticket.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/completion.h"
#include "runtime/express/feeder.h"
#include "runtime/placing/backlog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static clf_staging_buffer *take(const clf_tile *tile, unsigned buffer, size_t bytes,
                                clf_error **error) {
    (void)buffer, (void)error;
    return clf_staging_pool_take(&tile->device->staging_pool, bytes);
}

static void give(const clf_tile *tile, unsigned buffer, clf_staging_buffer *staging_buffer) {
    (void)buffer;
    clf_staging_pool_give(&tile->device->staging_pool, staging_buffer);
}

static const clf_staging_source device_memory = {take, give};

/* An express lane has no staging, and to map a buffer would hold up the feeder. So the tile brings
 * a stand-in for any host memory that the device can neither wrap, nor copy as it is. */
static bool needs_stand_in(const clf_tile *tile, unsigned operand) {
    const clf_device *device = tile->device;
    if (tile->staging_buffers[operand] || !tile->plan->regions[operand].count ||
        clf_tile_uses_slab(tile, operand))
        return false;
    return device->traits.shares_memory
               ? clf_bind_would_copy(tile, operand)
               : tile->job->task->operands[operand].array.storage->pinned.device != device;
}

void clf_ticket_stage_unwrappable(clf_ticket *ticket) {
    clf_tile *tile = ticket->tile;
    for (unsigned i = 0; i < ticket->job->task->operand_count; i++)
        if (tile->unwrappable[i] && !tile->staging_buffers[i])
            tile->unwrappable[i] = !clf_tile_stage(tile, i);
}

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
    ticket->tile = clf_tile_new(job, device, (clf_range){0, job->task->steps}, &fitting->plan,
                                &device_memory, NULL);
    bool ok = ticket->tile != NULL;
    for (unsigned i = 0; ok && i < job->task->operand_count; i++)
        ok = !needs_stand_in(ticket->tile, i) || clf_tile_stage(ticket->tile, i);
    if (ok)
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

/* The job may have followed one that was then cancelled, so its inputs are checked only now. */
static void conclude(clf_ticket *ticket) {
    clf_job *job = ticket->job;
    clf_execution_free(ticket->run);
    ticket->run = NULL;
    if (job->is_cancelled)
        clf_job_fail_as_cancelled(job);
    clf_job_check_inputs(job, &job->error);
    clf_tile_commit(ticket->tile, &job->error);
    clf_tile_free(ticket->tile);
    ticket->tile = NULL;
    if (job->round.closing_due && !job->error) {
        clf_task *continuation = clf_job_close_round(job, &job->error);
        CLF_ASSERT(!continuation);
        (void)continuation;
    }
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
        clf_job_count_commit(job, ticket->device->index, (clf_range){0, job->schedule.steps});
        job->devices[ticket->device->index].busy_seconds = ticket->busy_seconds;
        job->ended_at = now;
        job->express.ran_from = ticket->ran_from;
        job->express.ran_until = ticket->ran_from + ticket->busy_seconds;
        clf_job_set_remove(&fleet->feeders[ticket->device->index].given, job->queue.slot);
        clf_job_retain(job); /* So that it is not freed under the lock. */
        clf_job_end(job);
    }
    clf_fleet_unlock(fleet);
    for (clf_ticket *ticket = list, *next; ticket; ticket = next) {
        next = ticket->next;
        clf_job_drop(ticket->job);
        clf_ticket_free(ticket);
    }
}
