#include "runtime/waiting.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/express/feeder.h"
#include "runtime/placing/backlog.h"
#include "runtime/queue.h"

#include <math.h>

/* Beside a longer job, the time to wake is small. */
#define LONGEST_SPUN_FOR 2e-3
#define GRACE_SECONDS 500e-6

/* Linux lets a sleep run this much over. */
#define TIMER_SLACK 60e-6

/* To wake from a nap can take as long again as the slack, which is much beside a brief job. */
#define SHORTEST_NAP 300e-6

/* Any longer is no limit. */
#define LONGEST_WAIT 1e9

void clf_job_expect(clf_job *job, double now, double seconds) {
    job->express.spin_from = now + 0.6 * seconds;
    job->express.spin_until = seconds < LONGEST_SPUN_FOR ? now + 2 * seconds + GRACE_SECONDS : 0;
}

bool clf_job_hand_over(clf_job *job) {
    return atomic_compare_exchange_strong(&job->express.spin_state, &(int){CLF_SPINNING},
                                          CLF_HANDED_OVER);
}

static void spin(clf_job *job, double until) {
    if (!atomic_compare_exchange_strong(&job->express.spin_state, &(int){CLF_NO_SPINNER},
                                        CLF_SPINNING))
        return;
    while (job->state == CLF_JOB_EXPRESS && job->express.spin_state == CLF_SPINNING &&
           clf_now() < until)
        clf_relax();
    if (atomic_compare_exchange_strong(&job->express.spin_state, &(int){CLF_SPINNING},
                                       CLF_NO_SPINNER))
        return;
    clf_feeder *feeder = &job->fleet->feeders[job->express.ticket->device->index];
    clf_tickets_end(job->express.ticket);
    feeder->handed_over--;
}

/* One core is left for the feeder. */
static void spin_near_end(clf_job *job, double deadline) {
    clf_fleet *fleet = job->fleet;
    double until = fmin(job->express.spin_until, deadline), now = clf_now();
    if (job->state != CLF_JOB_EXPRESS || now >= until || clf_backlog_is_on_host(fleet))
        return;
    double nap = fmin(job->express.spin_from, until) - now - TIMER_SLACK;
    if (nap > SHORTEST_NAP)
        clf_sleep(nap);
    if (++fleet->spinners < fleet->cores)
        spin(job, until);
    fleet->spinners--;
}

static bool await(clf_job *job, double seconds, bool until_removed) {
    if (job->state == CLF_JOB_ENDED)
        return true;
    double deadline = clf_now() + (seconds > 0 ? fmin(seconds, LONGEST_WAIT) : 0);
    spin_near_end(job, deadline);
    if (job->state == CLF_JOB_ENDED)
        return true;
    bool is_over;
    pthread_mutex_lock(&job->fleet->lock);
    while (!(is_over = until_removed ? job->state == CLF_JOB_ENDED : clf_job_is_over(job)) &&
           clf_now() < deadline)
        clf_wait_until(&job->ended, &job->fleet->lock, deadline);
    pthread_mutex_unlock(&job->fleet->lock);
    return is_over;
}

void clf_job_await_removal(clf_job *job) {
    await(job, INFINITY, true);
}

static clf_job *last_to_conflict(const clf_fleet *fleet, const clf_use *use, uint64_t last) {
    for (unsigned place = fleet->graph.count; place--;) {
        clf_job *job = fleet->slots[fleet->graph.order[place]];
        for (unsigned i = 0; job->number <= last && i < clf_queue_node(job)->use_count; i++)
            if (clf_use_conflicts(&job->uses[i], use))
                return job;
    }
    return NULL;
}

void clf_await_conflicts(clf_fleet *fleet, clf_use use) {
    pthread_mutex_lock(&fleet->lock);
    uint64_t last = fleet->submitted;
    for (clf_job *job; (job = last_to_conflict(fleet, &use, last));) {
        clf_job_retain(job);
        pthread_mutex_unlock(&fleet->lock);
        clf_job_await_removal(job);
        clf_job_drop(job);
        pthread_mutex_lock(&fleet->lock);
    }
    pthread_mutex_unlock(&fleet->lock);
}

bool clf_job_wait_for(clf_job *job, double seconds) {
    return !job || await(job, seconds, false);
}

bool clf_job_wait(clf_job *job, clf_error **error) {
    if (!clf_given(job, "job", error))
        return false;
    await(job, INFINITY, false);
    if (job->error)
        clf_error_share(error, job->error);
    return !job->error;
}
