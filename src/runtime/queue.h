/* A fleet's unfinished jobs, and the order that their ranges put on them. */
#ifndef CLF_RUNTIME_QUEUE_H
#define CLF_RUNTIME_QUEUE_H

#include "plan/order.h"
#include "runtime/fleet.h"

/* Adds a job, once there is room. The queue keeps a reference. */
void clf_queue_add(clf_job *job);

/* Ends a job, and frees those that waited for it. The caller holds the fleet's lock. */
void clf_queue_remove(clf_job *job);

/* Waits for each job submitted so far that conflicts with `use`. */
void clf_queue_wait_for(clf_fleet *fleet, clf_use use);

#endif
