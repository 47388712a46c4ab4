/* Deciding, once a job is free to run, which devices take part and where its data will be. */
#ifndef CLF_RUNTIME_PLACING_PLACEMENT_H
#define CLF_RUNTIME_PLACING_PLACEMENT_H

#include "runtime/job.h"

/* Chooses the job's devices, opens its schedule, and brings to the host what devices must get from
 * others. Afterwards no tile needs anything of another device. It may make the job express
 * instead. */
bool clf_place(clf_job *job, clf_error **error);

/* Undoes a clf_place that failed, if the job would fit with no slabs. Returns whether it did. */
bool clf_place_again_alone(clf_job *job);

/* Makes the job express, if that takes no waiting. `leader` is as from clf_queue_leader. Returns
 * true if it has instead been run, well or not, as a brief move of bytes on the host. */
bool clf_place_at_once(clf_job *job, int leader, clf_error **error);

/* Brings to the host all that is needed for the steps that an anchored job's devices gave back. No
 * tile is under way. */
bool clf_place_returned(clf_job *job, clf_error **error);

#endif
