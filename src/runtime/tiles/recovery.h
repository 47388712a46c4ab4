/* What becomes of a job when one of its devices fails. The caller holds the fleet's lock, and
 * counts among the job's active workers: each of these releases the lock to give a warning. They
 * take over `error`. */
#ifndef CLF_RUNTIME_TILES_RECOVERY_H
#define CLF_RUNTIME_TILES_RECOVERY_H

#include "runtime/tiles/tile.h"

/* The device could not get ready: it failed to build, or it refuses the task. The job may have
 * ended in the meantime, or have gone on to a continuation: then the failure is not current. */
void clf_recover_start(clf_job *job, clf_device *device, clf_error *error, bool is_current);

/* The tile has not run. This takes it over too. */
void clf_recover_tile(clf_tile *tile, clf_error *error);

#endif
