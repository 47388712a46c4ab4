#include "exit.h"

#include "base/clock.h"
#include "fleet.h"
#include "runtime/job.h"
#include "runtime/worker.h"

#include <stdlib.h>
#include <unistd.h>

/* The longest waits. A program may exit with a kernel running, even one that never ends. Its jobs
 * are not cancelled, since its own exit handlers may still want their results. */
#define JOB_SECONDS 2.0
#define COMPILER_SECONDS 120.0

/* Jobs that stay queued for this long while none runs are waiting for a user event. */
#define STALL_SECONDS 0.05

/* A signal handler may call exit on a thread that holds the fleet's lock. */
#define LOCK_SECONDS 1.0

#define POLL_SECONDS 0.001

/* What C++ uses for thread_local. exit runs the calling thread's before any other handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;

static struct {
    clf_fleet *_Atomic fleet; /* The next two are set before this. */
    void (*store)(void);
    pid_t process; /* A forked child has the fleet's memory, but none of its threads. */

    /* The thread that exits owns these. */
    double began;
    bool is_stuck;
} watch;

typedef struct {
    bool has_job, runs_job, starts_device;
} activity;

static bool observe(clf_fleet *fleet, activity *seen) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (time_t)LOCK_SECONDS;
    if (pthread_mutex_timedlock(&fleet->lock, &deadline) != 0)
        return false;
    *seen = (activity){.has_job = fleet->graph.count > 0};
    for (unsigned place = 0; place < fleet->graph.count; place++)
        seen->runs_job |= fleet->slots[fleet->graph.order[place]]->state != CLF_JOB_QUEUED;
    for (const clf_worker_pool *pool = fleet->worker_pools;
         pool < fleet->worker_pools + fleet->device_count; pool++)
        for (const clf_worker *worker = pool->workers; worker < pool->workers + pool->count;
             worker++)
            seen->starts_device |=
                worker->starting && !pthread_equal(worker->thread, pthread_self());
    pthread_mutex_unlock(&fleet->lock);
    return true;
}

/* It may run many times in one exit, and they share the limits on waiting. */
static void await_fleet(void) {
    if (getpid() != watch.process)
        return;
    static double last_ran;
    if (watch.began == 0)
        last_ran = watch.began = clf_now();
    for (activity seen; !watch.is_stuck; clf_sleep(POLL_SECONDS)) {
        if (!observe(watch.fleet, &seen)) {
            watch.is_stuck = true;
            return;
        }
        double now = clf_now(), waited = now - watch.began;
        last_ran = seen.runs_job ? now : last_ran;
        bool awaits_job = seen.has_job && waited < JOB_SECONDS && now - last_ran < STALL_SECONDS;
        if (!awaits_job && !(seen.starts_device && waited < COMPILER_SECONDS))
            return;
    }
}

static void finish(void) {
    await_fleet();
    if (getpid() != watch.process || watch.is_stuck)
        return;
    clf_platform_settle();
    watch.store();
}

void clf_exit_renew(void) {
    if (watch.fleet)
        atexit(await_fleet);
}

/* The main thread ends only with the process. Any other may simply be ending, and must not wait
 * then. */
static void end_thread(void *unused) {
    (void)unused;
    if (gettid() == watch.process)
        await_fleet();
    else
        clf_exit_renew();
}

void clf_platform_guard_exit(void) {
    static _Thread_local bool is_guarded;
    clf_exit_renew();
    if (is_guarded || !watch.fleet)
        return;
    is_guarded = true;
    __cxa_thread_atexit_impl(end_thread, NULL, &__dso_handle);
}

void clf_exit_watch(clf_fleet *fleet, void (*store)(void)) {
    watch.store = store;
    watch.process = getpid();
    watch.fleet = fleet;
    atexit(finish);
}
