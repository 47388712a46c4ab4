/* clf_fleet_finish: the end of a fleet's work, with drivers that its jobs did not wait for. */
#include "base/clock.h"
#include "runtime/job.h"
#include "runtime/queue.h"
#include "runtime/worker.h"

#include <math.h>

/* What a start that is on time takes, at most, if it only loads a program. */
#define GRACE_SECONDS 0.05

/* Compiling is worth waiting for, since it is done once. Any other start would be needed again. */
static bool await_start(clf_fleet *fleet, const clf_worker *worker, double began, double seconds) {
    while (worker->starting) {
        bool compiles = worker->starting->devices[worker->lane.device->index].compiled;
        double deadline = began + fmin(seconds, compiles ? 1e9 : GRACE_SECONDS);
        if (clf_now() >= deadline)
            return false;
        clf_wait_until(&fleet->ended, &fleet->lock, deadline);
    }
    return true;
}

/* If the program exits now, the next at least knows that the start takes longer than this. */
static void note_overdue(clf_fleet *fleet, const clf_worker *worker) {
    const clf_job *job = worker->starting;
    double waited = clf_now() - worker->start_began;
    if (!job->schedule.adapts ||
        waited < job->devices[worker->lane.device->index].participant.start)
        return;
    uint64_t key = worker->start_key;
    uint32_t ordinal = job->model.family_ordinal;
    pthread_mutex_unlock(&fleet->lock);
    clf_model_store_add(fleet->model_store, key, ordinal, 2 * waited);
    pthread_mutex_lock(&fleet->lock);
}

bool clf_fleet_finish(clf_fleet *fleet, double seconds) {
    if (!fleet)
        return true;
    bool idle = true;
    pthread_mutex_lock(&fleet->lock);
    clf_queue_drain(fleet);
    double began = clf_now();
    for (const clf_crew *crew = fleet->crews; crew < fleet->crews + fleet->device_count; crew++) {
        for (unsigned i = 0; i < crew->count; i++) {
            if (!await_start(fleet, &crew->workers[i], began, seconds)) {
                note_overdue(fleet, &crew->workers[i]);
                idle = false;
            }
        }
    }
    pthread_mutex_unlock(&fleet->lock);
    clf_model_store_save(fleet->model_store);
    return idle;
}
