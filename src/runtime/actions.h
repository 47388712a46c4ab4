/* The actions that move a job along. A worker takes one at a time. It holds the fleet's lock when
 * it calls these, and an action releases it for slow work. */
#ifndef CLF_RUNTIME_ACTIONS_H
#define CLF_RUNTIME_ACTIONS_H

#include "runtime/job.h"
#include "runtime/worker.h"

/* Whether an action is due that any worker can take, such as placing or ending the job; and how
 * many of a device's workers have an action due, which is to start the device or run a tile. */
bool clf_action_is_due(const clf_job *job);
size_t clf_actions_due(const clf_job *job, unsigned device, double now);

/* Takes an action of either kind, and returns false if none is due. */
bool clf_take_action(clf_job *job, clf_worker *worker, double now);

/* Places a queued job as express, or runs it on the host, if that takes no waiting. Any thread may
 * call this. */
void clf_try_express(clf_job *job);

#endif
