#include "runtime/worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/actions.h"

#include <stdlib.h>

/* Wakes the worker that lingers, or else the first that is asleep, whose queue and staging are the
 * likeliest to exist. */
static void wake_one(clf_worker_pool *pool) {
    clf_worker *worker = pool->lingerer && pool->lingerer->asleep ? pool->lingerer : pool->workers;
    while (!worker->asleep)
        worker++;
    worker->asleep = false;
    pool->asleep--;
    pool->waking++;
    pthread_cond_signal(&worker->wake);
}

static size_t actions_for(const clf_fleet *fleet, unsigned device, size_t enough, double now) {
    size_t due = 0;
    for (const clf_job *job = fleet->jobs; job && due < enough; job = job->queue.next)
        due += clf_actions_due(job, device, now);
    return due;
}

void clf_workers_wake(clf_fleet *fleet) {
    CLF_ASSERT_HELD(&fleet->lock);
    if (!fleet->jobs)
        return;
    size_t shared = 0;
    for (const clf_job *job = fleet->jobs; job; job = job->queue.next)
        shared += clf_action_is_due(job);
    double now = clf_now();
    for (unsigned i = 0; i < fleet->device_count; i++) {
        clf_worker_pool *pool = &fleet->worker_pools[i];
        size_t due = pool->asleep ? actions_for(fleet, i, pool->asleep + pool->waking, now) : 0;
        while (pool->asleep && pool->waking < due)
            wake_one(pool);
        shared = clf_less(shared, clf_less(pool->waking, due));
    }
    /* A worker that places a job goes straight on to run it if its device is chosen, so the last
     * job's device is asked first. */
    for (unsigned i = 0; shared && i < fleet->device_count; i++)
        for (clf_worker_pool *pool =
                 &fleet->worker_pools[(fleet->last_called + i) % fleet->device_count];
             shared && pool->asleep; shared--)
            wake_one(pool);
}

static void wake_all(clf_fleet *fleet) {
    for (unsigned i = 0; i < fleet->device_count; i++)
        while (fleet->worker_pools[i].asleep)
            wake_one(&fleet->worker_pools[i]);
}

/* Spin-waits for the next job. Linux tends to wake a sleeping thread on the core of its waker,
 * which is about to run a share itself. */
static void linger(clf_worker *worker, clf_worker_pool *pool) {
    pool->lingerer = worker;
    pthread_mutex_unlock(&worker->fleet->lock);
    while (worker->asleep && clf_now() < worker->lingers_until)
        clf_relax();
    pthread_mutex_lock(&worker->fleet->lock);
    pool->lingerer = NULL;
}

/* The worker counts as asleep before the others are woken, in case time has made an action due that
 * only it can take. */
static void sleep_until_woken(clf_worker *worker) {
    clf_fleet *fleet = worker->fleet;
    clf_worker_pool *pool = &fleet->worker_pools[worker->lane.device->index];
    worker->asleep = true;
    pool->asleep++;
    clf_workers_wake(fleet);
    if (!pool->lingerer && clf_now() < worker->lingers_until)
        linger(worker, pool);
    while (worker->asleep)
        pthread_cond_wait(&worker->wake, &fleet->lock);
    pool->waking--;
}

static void *work(void *argument) {
    clf_worker *worker = argument;
    clf_fleet *fleet = worker->fleet;
    pthread_mutex_lock(&fleet->lock);
    while (!fleet->closing) {
        /* The oldest job goes first. After any action the list may have changed. */
        double now = clf_now();
        clf_job *job = fleet->jobs;
        while (job && !clf_take_action(job, worker, now))
            job = job->queue.next;
        if (!job)
            sleep_until_woken(worker);
    }
    pthread_mutex_unlock(&fleet->lock);
    return NULL;
}

static bool start_pool(clf_fleet *fleet, clf_device *device, clf_error **error) {
    unsigned lanes = clf_tiling_lanes(&device->traits, fleet->cores);
    clf_worker_pool *pool = &fleet->worker_pools[device->index];
    pool->workers = calloc(lanes, sizeof *pool->workers);
    bool ok = clf_allocated(pool->workers, error);
    while (ok && pool->count < lanes) {
        clf_worker *worker = &pool->workers[pool->count];
        *worker =
            (clf_worker){.fleet = fleet,
                         .lane = {.device = device, .role = CLF_ROLE_TILES, .ordinal = pool->count},
                         .wake = PTHREAD_COND_INITIALIZER};
        ok = clf_thread_start(&worker->thread, work, worker, error);
        pool->count += ok;
    }
    return ok;
}

bool clf_workers_start(clf_fleet *fleet, clf_error **error) {
    fleet->worker_pools = calloc(fleet->device_count, sizeof *fleet->worker_pools);
    bool ok = clf_allocated(fleet->worker_pools, error);
    for (unsigned i = 0; ok && i < fleet->device_count; i++)
        if (fleet->devices[i].selected)
            ok = start_pool(fleet, &fleet->devices[i], error);
    return ok;
}

void clf_workers_stop(clf_fleet *fleet) {
    if (!fleet->worker_pools)
        return;
    pthread_mutex_lock(&fleet->lock);
    wake_all(fleet);
    pthread_mutex_unlock(&fleet->lock);
    for (unsigned i = 0; i < fleet->device_count; i++)
        for (unsigned lane = 0; lane < fleet->worker_pools[i].count; lane++)
            pthread_join(fleet->worker_pools[i].workers[lane].thread, NULL);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        for (unsigned lane = 0; lane < fleet->worker_pools[i].count; lane++)
            clf_lane_close(&fleet->worker_pools[i].workers[lane].lane);
        free(fleet->worker_pools[i].workers);
    }
    free(fleet->worker_pools);
}
