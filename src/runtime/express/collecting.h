/* A feeder's taking of express jobs off its lanes, once they have run. */
#ifndef CLF_RUNTIME_EXPRESS_COLLECTING_H
#define CLF_RUNTIME_EXPRESS_COLLECTING_H

#include "runtime/express/feeder.h"

/* Ends the jobs that have run, and returns whether there were any. If it `may_block`, it waits for
 * a job on a CPU that is full, in place of polling. */
bool clf_collect(clf_feeder *feeder, bool may_block);

#endif
