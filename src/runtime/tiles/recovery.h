/* What becomes of a job when one of its devices fails, whether workers ran it or a feeder did. The
 * caller holds the fleet's lock, and keeps the job from ending: each of these releases the lock to
 * give a warning. */
#ifndef CLF_RUNTIME_TILES_RECOVERY_H
#define CLF_RUNTIME_TILES_RECOVERY_H

#include "runtime/tiles/tile.h"

/* The device could not get ready: it failed to build, or it refuses the task. The job may have
 * ended in the meantime, or have gone on to a continuation: then the failure is not current. */
void clf_recover_start(clf_job *job, clf_device *device, clf_error *error, bool is_current);

/* The tile has failed, and has been rolled back. A running job takes its steps back, and any other
 * is for the caller to queue again. One failure can fail many tiles: `is_repeat` says that the
 * device has been shunned for this one, and the user told. */
void clf_recover_tile(const clf_tile *tile, clf_error *error, bool is_repeat);

#endif
