/* Placing a job that only moves bytes. It goes to the card that keeps them, its home, whatever the
 * devices' speeds. With no such card it runs on the host. */
#ifndef CLF_RUNTIME_PLACING_HOME_H
#define CLF_RUNTIME_PLACING_HOME_H

#include "runtime/job.h"

/* Pins the job to its home, or returns false if it has none. `leader` is as from clf_queue_leader.
 */
bool clf_home_choose(clf_job *job, int leader);

/* Whether it would run on the host in less time than a worker takes to wake, and wait for no
 * device. */
bool clf_home_is_brief(const clf_job *job);

/* Runs and commits all of it on the host. */
bool clf_home_run(clf_job *job, clf_error **error);

#endif
