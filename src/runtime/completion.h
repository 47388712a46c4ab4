/* The end of a job's tiles, of its round, and of the job. Every job ends through these, whether
 * workers ran it or a feeder did. */
#ifndef CLF_RUNTIME_COMPLETION_H
#define CLF_RUNTIME_COMPLETION_H

#include "runtime/job.h"

/* Counts a tile that has been committed. The caller holds the fleet's lock. */
void clf_job_count_commit(clf_job *job, unsigned device, clf_range steps);

/* Does what is due once all the round's tiles are committed, without the lock. If the job has
 * another round, this frees what the last one needed, and returns the continuation. */
clf_task *clf_job_close_round(clf_job *job, clf_error **error);

/* Gives the job that continuation. The caller holds the lock. */
void clf_job_next_round(clf_job *job, clf_task *continuation);

/* The two halves of a job's end. The first marks its outputs with its outcome, and frees what only
 * a running job needs, without the lock. The second, under the lock, lets callers and later jobs
 * see that. It drops the queue's reference to the job. */
void clf_job_conclude(clf_job *job);
void clf_job_end(clf_job *job);

#endif
