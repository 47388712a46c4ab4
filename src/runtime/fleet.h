/* A fleet: its devices, their workers, and the jobs that have not ended. */
#ifndef CLF_RUNTIME_FLEET_H
#define CLF_RUNTIME_FLEET_H

#include "device/device.h"

#include <clfleet/fleet.h>
#include <clfleet/job.h>

#include <stdatomic.h>

struct clf_fleet {
    /* Only the caller's handles count, so that a worker is never left to close its own fleet. */
    atomic_uint references;
    clf_device *devices;
    unsigned device_count;
    struct clf_worker *workers;
    unsigned worker_count;

    /* Guards what follows, and all that changes in a job. No device call or callback is made, and
     * no other lock is taken, while it is held. */
    pthread_mutex_t lock;
    pthread_cond_t work;  /* A worker may find something to do. */
    pthread_cond_t ended; /* A job has ended. */
    clf_job *jobs;        /* In the order of submission. */
    unsigned job_count;
    uint64_t submitted;
    bool closing;
    clf_warner *warner;
    void *warner_user;
};

clf_fleet *clf_fleet_retain(clf_fleet *fleet);

__attribute__((format(printf, 2, 3))) void clf_fleet_warn(clf_fleet *fleet, const char *format,
                                                          ...);

/* The number of workers that a selected device has. */
unsigned clf_fleet_lanes(const clf_fleet *fleet, unsigned device);

#endif
