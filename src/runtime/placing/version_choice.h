/* Choosing between a task and its general version, for one job. */
#ifndef CLF_RUNTIME_PLACING_VERSION_CHOICE_H
#define CLF_RUNTIME_PLACING_VERSION_CHOICE_H

#include "runtime/fleet.h"
#include "runtime/task.h"

/* Sets the fleet's `programs` from the environment. */
bool clf_version_choice_open(clf_fleet *fleet, clf_error **error);

/* Whether a job could choose a general version of the task, which need not be sealed. */
bool clf_may_want_general(clf_fleet *fleet, const clf_task *task);

/* Returns the version to run, which shares the task's references, and may start a build in the
 * background. `device` is the one that the job is pinned to, or CLF_ANY_DEVICE. */
clf_task *clf_choose_version(clf_fleet *fleet, clf_task *task, int device);

#endif
