/* The work that each device has been given and has not done, by which later jobs are placed. */
#ifndef CLF_RUNTIME_PLACING_BACKLOG_H
#define CLF_RUNTIME_PLACING_BACKLOG_H

#include "runtime/job.h"

/* What a job counts as if nothing is known of its kind. */
#define CLF_UNKNOWN_SECONDS 1e-3

double clf_backlog_seconds(const clf_fleet *fleet, unsigned device);

/* Whether a CPU device has work, and so needs the cores that a thread would spin on. */
bool clf_backlog_is_on_host(const clf_fleet *fleet);

/* Counts a job that has been given its devices. It takes the part `occupancy` of each of its
 * devices. */
void clf_backlog_add(clf_job *job, double occupancy);

/* Takes off that part of what is left of the job, or all of it. */
void clf_backlog_reduce(clf_job *job, double part);
void clf_backlog_clear(clf_job *job);

#endif
