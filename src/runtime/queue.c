#include "runtime/queue.h"

#include "runtime/job.h"
#include "runtime/worker.h"

/* This bounds both the memory of a fast producer and the scans below. */
#define MAX_JOBS 256

static bool conflict(const clf_job *a, const clf_job *b) {
    return clf_uses_conflict(a->uses, a->use_count, b->uses, b->use_count);
}

void clf_queue_add(clf_job *job) {
    clf_fleet *fleet = job->fleet;
    clf_job_retain(job);
    pthread_mutex_lock(&fleet->lock);
    while (fleet->job_count == MAX_JOBS)
        pthread_cond_wait(&fleet->ended, &fleet->lock);
    clf_job **link = &fleet->jobs;
    for (; *link; link = &(*link)->next)
        job->blockers += conflict(*link, job);
    *link = job;
    job->number = ++fleet->submitted;
    fleet->job_count++;
    if (job->number == 1)
        fleet->first_job_at = job->submitted_at;
    if (fleet->watch.dormant)
        pthread_cond_signal(&fleet->watch.wake);
    clf_workers_leave(fleet);
}

void clf_queue_remove(clf_job *job) {
    clf_fleet *fleet = job->fleet;
    clf_job **link = &fleet->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    fleet->job_count--;
    for (clf_job *later = job->next; later; later = later->next)
        later->blockers -= conflict(job, later);
    job->stage = CLF_JOB_ENDED;
    pthread_cond_broadcast(&fleet->ended);
    clf_job_drop(job);
}

static bool is_in_use(const clf_fleet *fleet, clf_use use, uint64_t last) {
    for (const clf_job *job = fleet->jobs; job && job->number <= last; job = job->next)
        if (clf_uses_conflict(job->uses, job->use_count, &use, 1))
            return true;
    return false;
}

void clf_queue_wait_for(clf_fleet *fleet, clf_use use) {
    pthread_mutex_lock(&fleet->lock);
    uint64_t last = fleet->submitted;
    while (is_in_use(fleet, use, last))
        pthread_cond_wait(&fleet->ended, &fleet->lock);
    pthread_mutex_unlock(&fleet->lock);
}
