/* Deciding, once a job is free to run, which devices take part and where its data will be. */
#ifndef CLF_RUNTIME_PLACEMENT_H
#define CLF_RUNTIME_PLACEMENT_H

#include "runtime/job.h"

/* Fills in the job's schedule and parts, and brings to the host what devices must get from others.
 * Afterwards no tile needs anything of another device. */
bool clf_place(clf_job *job, clf_error **error);

#endif
