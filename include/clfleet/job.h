/* A launch is an operation with its arrays: made once, and submitted any number of times. Each
 * submission is a job, which the fleet cuts into tiles for its devices. */
#ifndef CLFLEET_JOB_H
#define CLFLEET_JOB_H

#include <clfleet/error.h>

typedef struct clf_launch clf_launch;
typedef struct clf_job clf_job;

/* Fixes the size of a tile, in steps: rows for a filter, and for a kernel work-items along the cut,
 * rounded up to a work-group. While tiles last, every device gets one. A tile is smaller only where
 * a device's memory requires it. 0, the default, leaves the size to the fleet. Not thread-safe
 * against other calls on this launch. */
CLF_API void clf_launch_tile(clf_launch *launch, size_t steps);

#define CLF_ANY_DEVICE (-1)

/* Runs the launch's jobs on the selected device with that index alone, so that they fail if it
 * does. With CLF_ANY_DEVICE, the default, each goes where it should end first, given the devices'
 * other jobs and where its data is. Not thread-safe against other calls on this launch. */
CLF_API void clf_launch_pin(clf_launch *launch, int device);

CLF_API void clf_launch_release(clf_launch *launch);

/* Queues a job and returns. It runs after every earlier job of the fleet that writes data it uses,
 * or reads data it writes, and beside all others. If it reads what a failed job was to write, it
 * fails with the same cause. With 256 jobs unfinished, or 65,536 callbacks due, this waits for one
 * to end. Any number of threads may submit at once, even one launch.
 *
 * If a device fails, its tiles go to the others, with a warning. The job fails only if none is
 * left, or if that device had the only copy of data that is needed. */
CLF_API clf_job *clf_submit(const clf_launch *launch, clf_error **error);

/* Likewise, and it also runs after the `count` jobs of the same fleet in `earlier`, and fails with
 * the same cause if one of them does. */
CLF_API clf_job *clf_submit_after(const clf_launch *launch, clf_job *const *earlier, size_t count,
                                  clf_error **error);

/* Waits until the job has ended, and returns whether it succeeded. */
CLF_API bool clf_job_wait(clf_job *job, clf_error **error);

/* Waits for at most `seconds`, and returns whether the job has ended, well or not. 0 only looks. */
CLF_API bool clf_job_wait_for(clf_job *job, double seconds);

/* `error` is NULL if the job succeeded, and lasts only for the call. */
typedef void clf_job_callback(void *user, const clf_error *error);

/* Has `callback` called once the job has ended, even if it already has, and even if it is released.
 * A fleet's callbacks run one at a time, on a thread that does nothing else, so they may submit,
 * wait and release. clf_job_wait does not wait for them, but clf_fleet_finish and closing do. */
CLF_API bool clf_job_on_end(clf_job *job, clf_job_callback *callback, void *user,
                            clf_error **error);

/* Stops the job, unless it has ended. Tiles under way run out, usually within a second, and the job
 * then fails with CLF_ERROR_CANCELLED. Its outputs are marked as any failed job's are. This does
 * not wait. */
CLF_API void clf_job_cancel(clf_job *job);

/* The seconds from submission to the last commit, or until now if the job has not ended. */
CLF_API double clf_job_seconds(const clf_job *job);

/* The share of its steps that are done, from 0 to 1. A job that goes through its data several
 * times, as for Otsu's level, starts from 0 each time. */
CLF_API double clf_job_progress(const clf_job *job);

/* Later releases may add measures. */
typedef enum {
    CLF_USAGE_TILES = 0,        /* Tiles that the device finished. */
    CLF_USAGE_STEPS = 1,        /* The steps in them. */
    CLF_USAGE_BYTES_IN = 2,     /* Bytes copied to it: none where it works in the host's memory. */
    CLF_USAGE_BYTES_OUT = 3,    /* Bytes copied from it. */
    CLF_USAGE_BUSY_SECONDS = 4, /* Time with at least one tile under way, transfers included. */
    CLF_USAGE_FAILURES = 5,     /* Errors that it raised. */
} clf_usage;

/* What the device with that index has done for the job so far. An unknown index or measure gives
 * 0. */
CLF_API double clf_job_usage(const clf_job *job, unsigned device, clf_usage measure);

/* The job still runs to its end. */
CLF_API void clf_job_release(clf_job *job);

#endif
