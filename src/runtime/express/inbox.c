#include "runtime/express/inbox.h"

#include "runtime/queue.h"
#include "runtime/waiting.h"

bool clf_feeder_accept(clf_ticket *ticket) {
    CLF_ASSERT_HELD(&ticket->job->fleet->lock);
    clf_job *job = ticket->job;
    clf_feeder *feeder = &job->fleet->feeders[ticket->device->index];
    if (job->error || job->express.rollbacks != job->fleet->rollbacks ||
        !clf_graph_can_follow(&job->fleet->graph, job->queue.slot, &feeder->given))
        return false;
    ticket->after = clf_queue_node(job)->earlier;
    if (ticket->device->traits.kind != CLF_DEVICE_CPU)
        clf_job_expect(job, job->schedule.began_at, ticket->seconds);
    clf_job_set_add(&feeder->given, job->queue.slot);
    job->state = CLF_JOB_EXPRESS;
    while (!atomic_compare_exchange_weak(&feeder->inbox, &ticket->next, ticket))
        continue;
    if (feeder->asleep)
        pthread_cond_signal(&feeder->wake);
    feeder->asleep = false;
    return true;
}

void clf_feeder_take_in(clf_feeder *feeder) {
    if (!feeder->inbox)
        return;
    clf_ticket *newest = atomic_exchange(&feeder->inbox, NULL), *oldest = NULL;
    for (clf_ticket *ticket = newest, *older; ticket; ticket = older) {
        older = ticket->next;
        ticket->next = oldest;
        oldest = feeder->held[ticket->job->queue.slot] = ticket;
    }
    *(feeder->waiting ? &feeder->last_waiting->next : &feeder->waiting) = oldest;
    feeder->last_waiting = newest;
}
