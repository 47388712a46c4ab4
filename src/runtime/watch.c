#include "runtime/watch.h"

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/worker.h"

#define TICK_SECONDS 5e-3

/* The thread keeps ticking through gaps this long, so that a run of small jobs never has to wake
 * it. */
#define QUIET_SECONDS 0.5

static void *watch(void *argument) {
    clf_fleet *fleet = argument;
    uint64_t seen = 0;
    double busy_at = 0;
    bool saved = true;
    pthread_mutex_lock(&fleet->lock);
    while (!fleet->closing) {
        double now = clf_now();
        if (fleet->graph.count || fleet->submitted != seen) {
            seen = fleet->submitted;
            busy_at = now;
            saved = false;
            clf_workers_wake(fleet);
        }
        if (saved) {
            fleet->watch.dormant = true;
            pthread_cond_wait(&fleet->watch.wake, &fleet->lock);
            fleet->watch.dormant = false;
        } else if (now - busy_at < QUIET_SECONDS) {
            clf_wait_until(&fleet->watch.wake, &fleet->lock, now + TICK_SECONDS);
        } else {
            pthread_mutex_unlock(&fleet->lock);
            clf_model_store_save(fleet->model_store);
            pthread_mutex_lock(&fleet->lock);
            saved = true;
        }
    }
    pthread_mutex_unlock(&fleet->lock);
    return NULL;
}

bool clf_watch_start(clf_fleet *fleet, clf_error **error) {
    pthread_cond_init(&fleet->watch.wake, NULL);
    return fleet->watch.started = clf_thread_start(&fleet->watch.thread, watch, fleet, error);
}

void clf_watch_stop(clf_fleet *fleet) {
    if (!fleet->watch.started)
        return;
    pthread_cond_signal(&fleet->watch.wake);
    pthread_join(fleet->watch.thread, NULL);
    pthread_cond_destroy(&fleet->watch.wake);
}
