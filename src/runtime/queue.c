#include "runtime/queue.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/express/feeder.h"

int clf_queue_leader(const clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    const clf_fleet *fleet = job->fleet;
    for (unsigned i = 0; job->express.may_follow && !job->error && i < fleet->device_count; i++)
        if (clf_graph_can_follow(&fleet->graph, job->queue.slot, &fleet->feeders[i].given))
            return clf_queue_is_blocked(job) ? (int)i : CLF_ANY_DEVICE;
    return CLF_ANY_DEVICE;
}

static void set_listed(clf_job *job, bool is_listed) {
    if (is_listed == job->queue.is_listed)
        return;
    clf_job **link = &job->fleet->jobs;
    while (*link && (*link)->number < job->number)
        link = &(*link)->queue.next;
    if (is_listed)
        job->queue.next = *link;
    *link = is_listed ? job : job->queue.next;
    job->queue.is_listed = is_listed;
}

void clf_queue_review(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    if (job->state == CLF_JOB_QUEUED)
        set_listed(job, !clf_queue_is_blocked(job) || clf_queue_leader(job) != CLF_ANY_DEVICE);
    else if (job->state == CLF_JOB_EXPRESS)
        set_listed(job, false);
}

void clf_queue_review_later(const clf_job *job) {
    clf_job_set later = clf_queue_node(job)->later;
    for (unsigned slot; clf_job_set_take(&later, &slot);)
        clf_queue_review(job->fleet->slots[slot]);
}

/* Fails a job that is running, and withdraws one that is queued. A withdrawn job keeps its place in
 * the graph, so that its outputs are marked after earlier jobs have written them. */
static void stop(clf_job *job) {
    if (job->state > CLF_JOB_RUNNING || job->queue.withdrawn)
        return;
    clf_job_fail_as_cancelled(job);
    if (job->state != CLF_JOB_QUEUED)
        return;
    job->queue.withdrawn = true;
    job->ended_at = clf_now();
    pthread_cond_broadcast(&job->ended);
    clf_callbacks_post(job);
}

void clf_job_cancel(clf_job *job) {
    if (!job)
        return;
    pthread_mutex_lock(&job->fleet->lock);
    job->is_cancelled = true;
    stop(job);
    clf_fleet_unlock(job->fleet);
}

void clf_queue_return(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    job->state = CLF_JOB_QUEUED;
    if (job->is_cancelled)
        stop(job);
    clf_queue_review(job);
}

void clf_queue_return_alone(clf_job *job) {
    job->queue.runs_alone = true;
    job->express.is_allowed = false;
    job->fleet->exclusive_job = job->fleet->exclusive_job ? job->fleet->exclusive_job : job;
    clf_queue_return(job);
}

bool clf_queue_may_place(const clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    const clf_fleet *fleet = job->fleet;
    for (unsigned place = 0; fleet->exclusive_job == job && place < fleet->graph.count; place++)
        if (fleet->slots[fleet->graph.order[place]]->state != CLF_JOB_QUEUED)
            return false;
    return !fleet->exclusive_job || fleet->exclusive_job == job;
}

static clf_job *next_alone(const clf_fleet *fleet) {
    clf_job *job = fleet->jobs;
    while (job && !job->queue.runs_alone)
        job = job->queue.next;
    return job;
}

void clf_queue_remove(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    clf_fleet *fleet = job->fleet;
    CLF_ASSERT(!job->task);
    clf_job_set later = clf_queue_node(job)->later;
    set_listed(job, false);
    clf_graph_remove(&fleet->graph, job->queue.slot);
    fleet->exclusive_job = fleet->exclusive_job == job ? next_alone(fleet) : fleet->exclusive_job;
    for (unsigned slot; clf_job_set_take(&later, &slot);) {
        clf_job *other = fleet->slots[slot];
        if (job->error && clf_job_set_has(&other->queue.named, job->queue.slot))
            clf_error_share(&other->error, job->error);
        clf_job_set_remove(&other->queue.named, job->queue.slot);
        clf_queue_review(other);
    }
    job->state = CLF_JOB_ENDED;
    pthread_cond_broadcast(&job->ended);
    clf_callbacks_post(job);
    clf_fleet_signal_progress(fleet);
    clf_job_drop(job);
}

void clf_queue_drain(clf_fleet *fleet) {
    CLF_ASSERT_HELD(&fleet->lock);
    while (fleet->graph.count || (fleet->callbacks.count && !clf_fleet_is_in_callback(fleet)))
        pthread_cond_wait(&fleet->ended, &fleet->lock);
}
