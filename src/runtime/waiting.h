/* A caller's wait for a job. To be woken can take longer than an express job does, so a caller
 * attends such a job: it spins as the end draws near, and may be handed the results to deliver. */
#ifndef CLF_RUNTIME_WAITING_H
#define CLF_RUNTIME_WAITING_H

#include "runtime/job.h"

typedef enum {
    CLF_UNATTENDED,
    CLF_ATTENDED,
    CLF_HANDED_OVER,
} clf_attendance;

/* Sets when callers spin, for an express job that should take `seconds` from `now`. */
void clf_job_expect(clf_job *job, double now, double seconds);

/* Has the caller that attends the job end it. Returns false if there is none. */
bool clf_job_hand_over(clf_job *job);

/* Waits until the job is out of the queue, even if it was withdrawn. */
void clf_job_await_removal(clf_job *job);

/* Does so for each job submitted so far that conflicts with `use`. */
void clf_await_conflicts(clf_fleet *fleet, clf_use use);

#endif
