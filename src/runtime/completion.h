/* The end of a job's round, and of the job. Express jobs and all others end through these. */
#ifndef CLF_RUNTIME_COMPLETION_H
#define CLF_RUNTIME_COMPLETION_H

#include "runtime/job.h"

/* These take a job on to a continuation, which it then owns. The first frees what its task needed.
 * The caller of the second holds the fleet's lock. */
void clf_job_wind_up(clf_job *job);
void clf_job_go_on(clf_job *job, clf_task *continuation);

/* Marks the job's outputs with its outcome, and frees what only a running job needs. */
void clf_job_conclude(clf_job *job);

#endif
