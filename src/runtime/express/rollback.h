/* Giving express jobs back to the queue, to be run in the usual way or to end with an error. */
#ifndef CLF_RUNTIME_EXPRESS_ROLLBACK_H
#define CLF_RUNTIME_EXPRESS_ROLLBACK_H

#include "runtime/express/feeder.h"

/* `failed` lists, in order, tickets that were sent and that failed or are tainted. It may be NULL.
 * They go back, with those unsent that have failed, are cancelled, or would follow any of these. */
void clf_roll_back_and_requeue(clf_feeder *feeder, clf_ticket *failed);

#endif
