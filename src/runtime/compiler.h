/* The fleet's background compiler: a thread that builds programs which no job is waiting for. */
#ifndef CLF_RUNTIME_COMPILER_H
#define CLF_RUNTIME_COMPILER_H

#include "runtime/fleet.h"
#include "runtime/task.h"

/* Returns NULL if memory runs out. The thread starts with the first request. */
struct clf_compiler *clf_compiler_open(clf_fleet *fleet);

/* Has the task's programs built for the device, unless they have been asked for before. It keeps
 * nothing of the task, and since it can only save time, it reports no failure. */
void clf_compiler_ask(clf_fleet *fleet, const clf_task *task, clf_device *device);

/* Returns whether all that was asked for is done by that time of clf_now. */
bool clf_compiler_finish(struct clf_compiler *compiler, double deadline);

/* Waits for a build that is under way, and drops the rest. */
void clf_compiler_close(struct clf_compiler *compiler);

#endif
