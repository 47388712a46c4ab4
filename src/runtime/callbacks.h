/* The callers' completion callbacks, and the thread that makes them. */
#ifndef CLF_RUNTIME_CALLBACKS_H
#define CLF_RUNTIME_CALLBACKS_H

#include <clfleet/fleet.h>
#include <clfleet/job.h>

#include <pthread.h>

typedef struct clf_callback {
    struct clf_callback *next;
    clf_job_callback *callback;
    void *user;
    clf_error *error;
} clf_callback;

/* It starts as zeros, and the fleet's lock guards it. */
typedef struct {
    bool started;
    pthread_t thread;
    pthread_cond_t wake;
    clf_callback *first, *last; /* The callbacks that are due. */
    unsigned count;             /* Those, and the callback that is running, if any. */
    bool closes_fleet; /* A callback released the last handle. Only the thread uses this. */
} clf_callback_queue;

/* Makes a callback that can later be posted without fail. One that never is must be freed. */
clf_callback *clf_callback_new(clf_fleet *fleet, clf_job_callback *callback, void *user,
                               clf_error **error);

/* These make a list of callbacks due, with `outcome` as their error, or the job's callbacks. The
 * caller holds the fleet's lock. */
void clf_callbacks_post_list(clf_fleet *fleet, clf_callback **list, clf_error *outcome);
void clf_callbacks_post(clf_job *job);

/* The fleet must be closing. */
void clf_callbacks_stop(clf_fleet *fleet);

#endif
