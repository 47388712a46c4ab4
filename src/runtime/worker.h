/* The threads that move jobs along: one for each lane of each selected device. Only those with
 * something to do are woken, so a device that a job does not use costs it nothing. */
#ifndef CLF_RUNTIME_WORKER_H
#define CLF_RUNTIME_WORKER_H

#include "runtime/fleet.h"

/* The fleet's lock guards all that follows `thread`. */
typedef struct clf_worker {
    clf_fleet *fleet;
    clf_lane lane;
    pthread_t thread;
    pthread_cond_t wake;
    atomic_bool asleep;
    double lingers_until; /* Until then it waits without sleeping, for a job that is on its way. */

    /* The job that it is starting its device for, or NULL. Then when that began, and the key under
     * which the performance model keeps such times. */
    const clf_job *starting;
    double start_began;
    uint64_t start_key;
} clf_worker;

/* One device's workers. The fleet's lock guards all but the first two fields. */
typedef struct clf_worker_pool {
    clf_worker *workers;
    unsigned count, asleep, waking;
    clf_worker *lingerer; /* Or NULL. */
} clf_worker_pool;

bool clf_workers_start(clf_fleet *fleet, clf_error **error);

/* Joins the threads of a fleet that is closing, even if only some were started. */
void clf_workers_stop(clf_fleet *fleet);

/* Wakes a worker for each action that is due. The caller holds the fleet's lock. */
void clf_workers_wake(clf_fleet *fleet);

#endif
