/* The steps that move a job along. A worker takes one at a time. It holds the fleet's lock when it
 * calls these, and a step lets go of it for slow work. */
#ifndef CLF_RUNTIME_STEPS_H
#define CLF_RUNTIME_STEPS_H

#include "runtime/job.h"
#include "runtime/worker.h"

/* Whether a step is due that any worker can take, and how many of a device's have one. */
bool clf_step_is_due(const clf_job *job);
size_t clf_steps_due(const clf_job *job, unsigned device, double now);

/* Takes a step of either kind, and returns false if none is due. */
bool clf_take_step(clf_job *job, clf_worker *worker, double now);

/* Places a queued job as express, if that takes no waiting. Any thread may call this. */
void clf_step_at_once(clf_job *job);

#endif
