/* The callers' completion callbacks, and the thread that makes them. */
#ifndef CLF_RUNTIME_NOTICES_H
#define CLF_RUNTIME_NOTICES_H

#include <clfleet/fleet.h>
#include <clfleet/job.h>

#include <pthread.h>

typedef struct clf_notice clf_notice;

/* It starts as zeros, and the fleet's lock guards it. */
typedef struct {
    bool started;
    pthread_t thread;
    pthread_cond_t wake;
    clf_notice *first, *last; /* Those that are due. */
    unsigned count;           /* They, and one that is being made. */
    bool closes_fleet;        /* A callback released the last handle. Only the thread uses this. */
} clf_notices;

/* Makes the job's notices due. The caller holds the fleet's lock. */
void clf_notices_post(clf_job *job);

/* The fleet must be closing. */
void clf_notices_stop(clf_fleet *fleet);

#endif
