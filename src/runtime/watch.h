/* The thread that notices what time alone brings about: a reserve that is now needed, or a device
 * that is overdue. When jobs stop coming it saves the performance model, and sleeps. */
#ifndef CLF_RUNTIME_WATCH_H
#define CLF_RUNTIME_WATCH_H

#include <clfleet/fleet.h>

#include <pthread.h>

typedef struct {
    pthread_t thread;
    bool started;
    pthread_cond_t wake;
    bool dormant; /* A new job must wake it. The fleet's lock guards this. */
} clf_watch;

bool clf_watch_start(clf_fleet *fleet, clf_error **error);

/* The fleet must be closing. */
void clf_watch_stop(clf_fleet *fleet);

#endif
