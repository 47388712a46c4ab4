#include "runtime/express/rollback.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/express/express.h"
#include "runtime/express/inbox.h"
#include "runtime/log.h"
#include "runtime/queue.h"

#include <inttypes.h>

static bool has_other_device(const clf_job *job, const clf_device *device) {
    for (unsigned i = 0; job->device == CLF_ANY_DEVICE && i < job->fleet->device_count; i++)
        if (i != device->index && job->fleet->devices[i].selected)
            return true;
    return false;
}

static bool is_lack_of_memory(const clf_error *error) {
    return clf_error_code(error) == CLF_ERROR_MEMORY;
}

/* One failure can fail many tickets, so only the first is told of. */
static void tell(const clf_feeder *feeder, const clf_ticket *ticket) {
    const char *message = clf_error_message(ticket->error);
    clf_pool_trim(&feeder->device->pool);
    if (is_lack_of_memory(ticket->error)) {
        clf_fleet_warn(feeder->fleet, "%s; the job is tried again", message);
        return;
    }
    clf_status_fail(&feeder->fleet->statuses[feeder->device->index], clf_now());
    if (has_other_device(ticket->job, feeder->device))
        clf_fleet_warn(feeder->fleet, "%s; its work goes to the other devices", message);
}

static void blame(const clf_ticket *ticket) {
    clf_job *job = ticket->job;
    clf_job_device *per_device = &job->devices[ticket->device->index];
    job->express.is_allowed = job->express.may_follow = false;
    if (ticket->is_tainted)
        return;
    per_device->failures++;
    per_device->refused = !is_lack_of_memory(ticket->error);
    clf_error_share(&job->setback, ticket->error);
}

/* Takes them from the feeder, so that no job can join them. Returns them all. */
static clf_ticket *withdraw(clf_feeder *feeder, clf_ticket *failed) {
    clf_fleet *fleet = feeder->fleet;
    clf_ticket **end = &failed;
    pthread_mutex_lock(&fleet->lock);
    fleet->rollbacks++;
    for (; *end; end = &(*end)->next)
        clf_job_set_remove(&feeder->given, (*end)->job->queue.slot);
    clf_feeder_take_in(feeder);
    for (clf_ticket **link = &feeder->waiting, *ticket; (ticket = *link);) {
        if (!ticket->error && !ticket->job->is_cancelled &&
            clf_graph_can_follow(&fleet->graph, ticket->job->queue.slot, &feeder->given)) {
            feeder->last_waiting = ticket;
            link = &ticket->next;
            continue;
        }
        clf_job_set_remove(&feeder->given, ticket->job->queue.slot);
        *link = ticket->next;
        ticket->next = NULL;
        *end = ticket;
        end = &ticket->next;
    }
    for (const clf_ticket *ticket = failed; ticket; ticket = ticket->next)
        if (ticket->error || ticket->is_tainted)
            blame(ticket);
    pthread_mutex_unlock(&fleet->lock);
    return failed;
}

/* No job goes back until all are rolled back, since a later one may have clobbered its input. */
void clf_roll_back_and_requeue(clf_feeder *feeder, clf_ticket *failed) {
    clf_ticket *list = withdraw(feeder, failed), *first = list;
    while (first && !first->error)
        first = first->next;
    for (const clf_ticket *ticket = list; first && ticket; ticket = ticket->next)
        if (ticket->lane)
            clf_ticket_roll_back(ticket, first->error);
    if (first)
        tell(feeder, first);

    clf_job *jobs[CLF_MAX_JOBS];
    unsigned count = 0;
    while (list) {
        clf_job *job = jobs[count++] = list->job;
        list = list->next;
        feeder->held[job->queue.slot] = NULL;
        CLF_LOG(job->fleet, CLF_LOG_INFO,
                "job %" PRIu64 " is rolled back from device %u, and queued again", job->number,
                feeder->device->index);
        clf_express_undo(job);
    }
    pthread_mutex_lock(&feeder->fleet->lock);
    for (unsigned i = 0; i < count; i++)
        clf_queue_return(jobs[i]);
    clf_fleet_unlock(feeder->fleet);
}
