/* Giving express jobs back to the queue, to be run in the usual way or to end with an error. */
#ifndef CLF_RUNTIME_EXPRESS_ROLLBACK_H
#define CLF_RUNTIME_EXPRESS_ROLLBACK_H

#include "runtime/express/feeder.h"

/* `failed` lists, in order, the sent tickets that failed or are tainted, and may be NULL. They go
 * back to the queue. So does each unsent ticket that has failed, is cancelled, or would follow one
 * that goes back. */
void clf_roll_back_and_requeue(clf_feeder *feeder, clf_ticket *failed);

#endif
