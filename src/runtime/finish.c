/* clf_fleet_finish: waiting for a fleet's jobs, for devices that are still starting although
 * their jobs have ended, and for builds in the background. */
#include "base/clock.h"
#include "runtime/compiler.h"
#include "runtime/job.h"
#include "runtime/queue.h"
#include "runtime/worker.h"

#include <math.h>

/* The longest wait for a device that only has to load a program. */
#define GRACE_SECONDS 0.05

/* Compiling is worth waiting for, since its result is cached. Any other start would be repeated by
 * the next process anyway. */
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
    for (const clf_worker_pool *pool = fleet->worker_pools;
         pool < fleet->worker_pools + fleet->device_count; pool++) {
        for (unsigned i = 0; i < pool->count; i++) {
            if (!await_start(fleet, &pool->workers[i], began, seconds)) {
                note_overdue(fleet, &pool->workers[i]);
                idle = false;
            }
        }
    }
    pthread_mutex_unlock(&fleet->lock);
    idle &= clf_compiler_finish(fleet->compiler, began + fmin(seconds, 1e9));
    clf_model_store_save(fleet->model_store);
    return idle;
}
