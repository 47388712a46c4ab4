/* A caller's wait for a job. To be woken can take longer than an express job does, so the caller
 * spin-waits as such a job's end draws near. The feeder may then hand it the results to deliver. */
#ifndef CLF_RUNTIME_WAITING_H
#define CLF_RUNTIME_WAITING_H

#include "runtime/job.h"

typedef enum {
    CLF_NO_SPINNER,
    CLF_SPINNING,
    CLF_HANDED_OVER,
} clf_spin_state;

/* Sets when callers spin, for an express job that should take `seconds` from `now`. */
void clf_job_expect(clf_job *job, double now, double seconds);

/* Has the caller that is spin-waiting for the job end it. Returns false if there is none. */
bool clf_job_hand_over(clf_job *job);

/* Waits until the job is out of the queue, even if it was withdrawn. */
void clf_job_await_removal(clf_job *job);

/* Does so for each job submitted so far that conflicts with `use`. */
void clf_await_conflicts(clf_fleet *fleet, clf_use use);

#endif
