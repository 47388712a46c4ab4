/* A fleet: its devices, their workers, and the jobs that have not ended. */
#ifndef CLF_RUNTIME_FLEET_H
#define CLF_RUNTIME_FLEET_H

#include "base/assert.h"
#include "plan/graph.h"
#include "runtime/callbacks.h"
#include "runtime/placing/device_status.h"
#include "runtime/placing/model_store.h"
#include "runtime/watch.h"

#include <clfleet/fleet.h>
#include <clfleet/job.h>

#include <stdatomic.h>

/* Where the fleet's warnings and its log go. */
typedef struct {
    _Atomic clf_log_level level;
    pthread_mutex_t lock; /* Guards the rest. No other is taken under it. */
    clf_log_callback *on_line;
    clf_warning_callback *on_warning;
    void *line_user, *warning_user;
} clf_log;

/* Which version of its task a job runs. */
typedef enum {
    CLF_PROGRAMS_AUTO,
    CLF_PROGRAMS_GENERAL,
    CLF_PROGRAMS_SPECIALIZED,
} clf_program_policy;

struct clf_fleet {
    /* Only the caller's handles count, so that a worker is never left to close its own fleet. The
     * fields down to `lock` are set as the fleet opens, or are atomic, or name their own guard. */
    atomic_uint references;
    clf_device *devices;
    unsigned device_count;
    struct clf_worker_pool *worker_pools; /* One for each device. */
    clf_device_status *statuses;          /* Likewise. */
    struct clf_feeder *feeders;           /* Likewise. */
    clf_model_store *model_store;
    struct clf_tuning *tuning;
    struct clf_compiler *compiler;
    clf_program_policy programs;
    clf_timeline timeline;
    clf_log log;
    unsigned cores;
    atomic_uint spinners;        /* The callers that are waiting without sleep. */
    atomic_uint blocked;         /* The callers that are waiting for events. */
    _Atomic uint64_t placements; /* The jobs that have been given devices, ever. */
    clf_watch watch;
    _Atomic clf_schedule_policy policy;
    double first_job_at; /* The first submission sets it, under the lock. Placing only reads it. */

    /* Workers and closing depend on all the rest of the runtime, which reaches them through these.
     */
    void (*wake_workers)(clf_fleet *fleet); /* The caller holds the lock. */
    void (*close)(clf_fleet *fleet);        /* Frees a fleet that has no reference left. */

    /* Guards what follows, and jobs as job.h says. No device call or callback is made while it is
     * held. Other locks are taken under it only between a job's rounds: the performance model's,
     * and any that releasing a continuation takes. */
    pthread_mutex_t lock;
    /* Signalled when the last job or callback ends, and when a device finishes starting for a job
     * that has ended. */
    pthread_cond_t ended;
    pthread_cond_t room; /* The jobs are down to `room_at`, or a callback has been made. */
    unsigned room_at;
    clf_graph graph;
    clf_job *slots[CLF_MAX_JOBS];
    clf_job *jobs;          /* The jobs that may have an action due, in the order of submission. */
    clf_job *exclusive_job; /* A job that needs all the devices' memory, so that no other is placed.
                               Or NULL. */
    uint64_t rollbacks;     /* The times that feeders have given jobs back. */
    clf_callback_queue callbacks;
    uint64_t submitted;
    unsigned last_called; /* A device of the last job placed. Its workers are woken first. */
    bool closing;
};

clf_fleet *clf_fleet_retain(clf_fleet *fleet);

/* Releases the fleet's lock, after waking a worker for each action that has become due. Use this
 * after any change to a job. */
void clf_fleet_unlock(clf_fleet *fleet);

/* Wakes the threads that wait for there to be fewer jobs and callbacks, if there now are. The
 * caller holds the lock. */
void clf_fleet_signal_progress(clf_fleet *fleet);

/* One thread makes all of a fleet's completion callbacks, and must never wait for them. */
void clf_fleet_mark_callback_thread(const clf_fleet *fleet);
bool clf_fleet_is_in_callback(const clf_fleet *fleet);

#endif
