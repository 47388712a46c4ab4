/* A fleet's unfinished jobs, and the order that their regions put on them. The caller of each of
 * these holds the fleet's lock. */
#ifndef CLF_RUNTIME_QUEUE_H
#define CLF_RUNTIME_QUEUE_H

#include "runtime/job.h"

static inline const clf_node *clf_queue_node(const clf_job *job) {
    return &job->fleet->graph.nodes[job->queue.slot];
}

static inline bool clf_queue_is_blocked(const clf_job *job) {
    return !clf_job_set_is_empty(&clf_queue_node(job)->earlier);
}

/* The device whose feeder has every job that this one waits for, if it can follow them there
 * without their having ended. Otherwise CLF_ANY_DEVICE. */
int clf_queue_leader(const clf_job *job);

/* Lists a queued job for the workers if it can be placed, and otherwise takes it off their list. */
void clf_queue_review(clf_job *job);

/* Does so for each job that waits for this one. */
void clf_queue_review_later(const clf_job *job);

/* Makes a job queued again, after a rollback, a refusal or a round. */
void clf_queue_return(clf_job *job);

/* Likewise, for one that is to run alone. No other is placed until it has. */
void clf_queue_return_alone(clf_job *job);

/* Whether a job that waits for none may be placed now, given those that are to run alone. */
bool clf_queue_may_place(const clf_job *job);

/* Ends a job, and frees those that waited for it. */
void clf_queue_remove(clf_job *job);

/* Waits until there is no job, and no callback unless this is one. */
void clf_queue_drain(clf_fleet *fleet);

#endif
