/* What a process has run, for the report of `clfleet exec`. Any thread may call these. */
#ifndef CLF_OPENCL_RECORD_H
#define CLF_OPENCL_RECORD_H

#include "runtime/job.h"

/* Starts to record, in a new file whose path begins with `prefix`. Until then nothing is counted.
 */
bool clf_record_start(const clf_fleet *fleet, const char *prefix, clf_error **error);

/* One for each name of a kernel. It lasts as long as the process, and so does its name. */
typedef struct clf_kernel_record clf_kernel_record;

/* Returns NULL if memory runs out. */
clf_kernel_record *clf_record_of(const char *name);
const char *clf_record_name(const clf_kernel_record *kernel);

/* Counts a launch as it is enqueued. `why` says why it runs whole, as in "it takes an image", and
 * is copied. It is NULL if the launch was proved safe to split, and is left to the scheduler. */
void clf_record_launch(clf_kernel_record *kernel, const char *why);

/* Counts a job that has ended: each device's usage, and for a launch whether it ran as several
 * tiles. `kernel` is NULL if the job is no launch. This takes no lock of the fleet's. */
void clf_record_job(clf_kernel_record *kernel, const clf_job *job);

#endif
