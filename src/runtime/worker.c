#include "runtime/worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/actions.h"

#include <stdlib.h>

/* One that lingers, or else the first that is asleep, since its queue and its staging are the
 * likeliest to exist. */
static void wake_one(clf_crew *crew) {
    clf_worker *worker = crew->lingerer && crew->lingerer->asleep ? crew->lingerer : crew->workers;
    while (!worker->asleep)
        worker++;
    worker->asleep = false;
    crew->asleep--;
    crew->waking++;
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
        clf_crew *crew = &fleet->crews[i];
        size_t due = crew->asleep ? actions_for(fleet, i, crew->asleep + crew->waking, now) : 0;
        while (crew->asleep && crew->waking < due)
            wake_one(crew);
        shared = clf_less(shared, clf_less(crew->waking, due));
    }
    /* Whoever places a job goes straight on to run it, if its device is the one that is called. */
    for (unsigned i = 0; shared && i < fleet->device_count; i++)
        for (clf_crew *crew = &fleet->crews[(fleet->last_called + i) % fleet->device_count];
             shared && crew->asleep; shared--)
            wake_one(crew);
}

static void wake_all(clf_fleet *fleet) {
    for (unsigned i = 0; i < fleet->device_count; i++)
        while (fleet->crews[i].asleep)
            wake_one(&fleet->crews[i]);
}

/* Linux tends to wake a thread on the core of its waker, which is about to run a share itself. */
static void linger(clf_worker *worker, clf_crew *crew) {
    crew->lingerer = worker;
    pthread_mutex_unlock(&worker->fleet->lock);
    while (worker->asleep && clf_now() < worker->lingers_until)
        clf_relax();
    pthread_mutex_lock(&worker->fleet->lock);
    crew->lingerer = NULL;
}

/* It is counted as asleep first, in case time has made an action due that only this worker can
 * take. */
static void sleep_until_woken(clf_worker *worker) {
    clf_fleet *fleet = worker->fleet;
    clf_crew *crew = &fleet->crews[worker->lane.device->index];
    worker->asleep = true;
    crew->asleep++;
    clf_workers_wake(fleet);
    if (!crew->lingerer && clf_now() < worker->lingers_until)
        linger(worker, crew);
    while (worker->asleep)
        pthread_cond_wait(&worker->wake, &fleet->lock);
    crew->waking--;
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

static bool start_crew(clf_fleet *fleet, clf_device *device, clf_error **error) {
    unsigned lanes = clf_tiling_lanes(&device->traits, fleet->cores);
    clf_crew *crew = &fleet->crews[device->index];
    crew->workers = calloc(lanes, sizeof *crew->workers);
    bool ok = clf_allocated(crew->workers, error);
    while (ok && crew->count < lanes) {
        clf_worker *worker = &crew->workers[crew->count];
        *worker =
            (clf_worker){.fleet = fleet,
                         .lane = {.device = device, .role = CLF_ROLE_TILES, .ordinal = crew->count},
                         .wake = PTHREAD_COND_INITIALIZER};
        ok = clf_thread_start(&worker->thread, work, worker, error);
        crew->count += ok;
    }
    return ok;
}

bool clf_workers_start(clf_fleet *fleet, clf_error **error) {
    fleet->crews = calloc(fleet->device_count, sizeof *fleet->crews);
    bool ok = clf_allocated(fleet->crews, error);
    for (unsigned i = 0; ok && i < fleet->device_count; i++)
        if (fleet->devices[i].selected)
            ok = start_crew(fleet, &fleet->devices[i], error);
    return ok;
}

void clf_workers_stop(clf_fleet *fleet) {
    if (!fleet->crews)
        return;
    pthread_mutex_lock(&fleet->lock);
    wake_all(fleet);
    pthread_mutex_unlock(&fleet->lock);
    for (unsigned i = 0; i < fleet->device_count; i++)
        for (unsigned lane = 0; lane < fleet->crews[i].count; lane++)
            pthread_join(fleet->crews[i].workers[lane].thread, NULL);
    for (unsigned i = 0; i < fleet->device_count; i++) {
        for (unsigned lane = 0; lane < fleet->crews[i].count; lane++)
            clf_lane_close(&fleet->crews[i].workers[lane].lane);
        free(fleet->crews[i].workers);
    }
    free(fleet->crews);
}
