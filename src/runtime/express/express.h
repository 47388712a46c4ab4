/* Which jobs are express. Such a job is one tile on one device, and no thread waits for it: the
 * device's feeder enqueues it, perhaps right behind the jobs that it depends on. */
#ifndef CLF_RUNTIME_EXPRESS_EXPRESS_H
#define CLF_RUNTIME_EXPRESS_EXPRESS_H

#include "runtime/job.h"

/* Whether the task's jobs could be express on some device. */
bool clf_express_suits(const clf_task *task);

/* Gives a ticket to a job whose devices have been chosen, if it can be express. Unless `may_wait`,
 * this also refuses a job that needs a new slab, or data from another device. */
bool clf_express_prepare(clf_job *job, bool may_wait);

/* Frees the ticket, and leaves the job to be placed again. */
void clf_express_undo(clf_job *job);

#endif
