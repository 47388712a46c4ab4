/* The threads that move jobs along: one for each lane of each selected device. */
#ifndef CLF_RUNTIME_WORKER_H
#define CLF_RUNTIME_WORKER_H

#include "runtime/fleet.h"

typedef struct clf_worker {
    clf_fleet *fleet;
    clf_lane lane;
    pthread_t thread;
} clf_worker;

bool clf_workers_start(clf_fleet *fleet, clf_error **error);

/* Lets every job end, and then joins the threads, even if only some were started. */
void clf_workers_stop(clf_fleet *fleet);

#endif
