/* Getting one device ready for a job: the task's variant there, the size of its tiles, and its
 * programs. */
#ifndef CLF_RUNTIME_PLACING_READINESS_H
#define CLF_RUNTIME_PLACING_READINESS_H

#include "runtime/job.h"

/* Sizes the device's tiles, given the slabs that the job uses there, and evicts other slabs if they
 * are in the way. If the device can't run the task it is marked as refusing, and the error blames
 * no device. */
bool clf_fit(clf_job *job, clf_device *device, clf_error **error);

/* Whether the device could run the task, if it had no slabs. */
bool clf_task_fits(const clf_task *task, const clf_fleet *fleet, clf_device *device,
                   clf_error **error);

/* Lets slabs have the memory that clf_fit kept for the job's tiles. */
void clf_waive_demand(clf_job *job, unsigned device);

/* Sizes tiles, and changes nothing. `most` is 0 if slabs could later crowd such a tile out. */
bool clf_fit_as_is(const clf_job *job, clf_device *device, clf_variant *variant,
                   clf_tiling *tiling);

/* Fits the device if it has not been, and builds. The job may end in the meantime, or go on to its
 * next round. So the caller holds a reference to the round's `task`, and the results go to `draft`,
 * which starts as a copy of the device's participant and setup. */
bool clf_get_ready(clf_job *job, clf_task *task, uint32_t family_ordinal, clf_device *device,
                   clf_job_device *draft, clf_error **error);

#endif
