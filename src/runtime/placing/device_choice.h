/* Choosing the devices for a job: which start on it, and which wait in reserve. */
#ifndef CLF_RUNTIME_PLACING_DEVICE_CHOICE_H
#define CLF_RUNTIME_PLACING_DEVICE_CHOICE_H

#include "runtime/job.h"

/* Calls at least one device, and puts the others in reserve, but for those that have refused the
 * job. Returns false if that is all of them. `resident` says whether slabs are in question, and
 * `leader` is the device that has the jobs which this one waits for, or CLF_ANY_DEVICE. */
bool clf_choose_devices(clf_job *job, bool resident, int leader);

#endif
