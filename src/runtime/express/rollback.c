#include "runtime/express/rollback.h"

#include "runtime/express/express.h"
#include "runtime/express/inbox.h"
#include "runtime/log.h"
#include "runtime/queue.h"
#include "runtime/tiles/recovery.h"

#include <inttypes.h>

/* Takes the tickets that are to go back from the feeder, so that no job can follow them. Returns
 * them all. */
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
            ticket->job->express.is_allowed = ticket->job->express.may_follow = false;
    pthread_mutex_unlock(&fleet->lock);
    return failed;
}

/* `first` is the first ticket that has an error. A tainted one is not its device's fault. */
static void recover(clf_feeder *feeder, const clf_ticket *list, const clf_ticket *first) {
    for (const clf_ticket *ticket = list; ticket; ticket = ticket->next)
        if (ticket->lane)
            clf_tile_roll_back(ticket->tile, first->error);
    clf_pool_trim(&feeder->device->pool);
    pthread_mutex_lock(&feeder->fleet->lock);
    for (const clf_ticket *ticket = first; ticket; ticket = ticket->next)
        if (ticket->error && !ticket->is_tainted)
            clf_recover_tile(ticket->tile, ticket->error, ticket != first);
    pthread_mutex_unlock(&feeder->fleet->lock);
}

/* No job goes back until all are rolled back, since a later one may have clobbered its input. */
void clf_roll_back_and_requeue(clf_feeder *feeder, clf_ticket *failed) {
    clf_ticket *list = withdraw(feeder, failed), *first = list;
    while (first && !first->error)
        first = first->next;
    if (first)
        recover(feeder, list, first);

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
