#include "glue.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* Every call takes them as it ends. Any that come while so many wait are dropped. */
#define MAX_WARNINGS 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards changes to the ring. */
static char ring[MAX_WARNINGS][GLUE_WARNING_BYTES];
static atomic_size_t kept, taken;

static void keep(void *user, const char *message) {
    (void)user;
    pthread_mutex_lock(&lock);
    if (kept - taken < MAX_WARNINGS)
        snprintf(ring[kept++ % MAX_WARNINGS], GLUE_WARNING_BYTES, "%s", message);
    pthread_mutex_unlock(&lock);
}

/* Returns the mask to restore. */
static sigset_t block_interrupts(void) {
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    return before;
}

void glue_open(glue_call *call, const char *selector) {
    sigset_t mask = block_interrupts();
    call->fleet = clf_fleet_open(selector, &call->error);
    if (call->fleet)
        clf_fleet_on_warning(call->fleet, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void glue_load(glue_call *call, clf_fleet *fleet, bool is_path, const char *text, const char *name,
               const char *options) {
    sigset_t mask = block_interrupts();
    call->kernel = (is_path ? clf_kernel_from_file : clf_kernel_from_source)(fleet, text, name,
                                                                             options, &call->error);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void glue_check(glue_call *call) {
    sigset_t mask = block_interrupts();
    if (!call->error)
        clf_launch_check(call->launch, &call->error);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

clf_array *glue_own(glue_call *call, clf_array *array) {
    return call->arrays[call->array_count++] = array;
}

clf_array *glue_wrap(glue_call *call, clf_fleet *fleet, void *data, clf_type type, unsigned axes,
                     const size_t *shape) {
    return glue_own(call, clf_array_wrap(fleet, data, type, axes, shape, &call->error));
}

bool glue_run(glue_call *call, double seconds) {
    if (!call->job && !call->error) {
        sigset_t mask = block_interrupts();
        call->job = clf_submit(call->launch, &call->error);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    }
    if (!clf_job_wait_for(call->job, seconds))
        return false;
    clf_job_wait(call->job, &call->error);
    return true;
}

bool glue_end(glue_call *call) {
    if (!clf_job_wait_for(call->job, 0)) {
        clf_job_cancel(call->job);
        clf_job_wait(call->job, NULL);
    }
    clf_summary_release(call->summary);
    clf_job_release(call->job);
    clf_launch_release(call->launch);
    clf_chain_release(call->chain);
    for (unsigned i = 0; i < call->array_count; i++)
        clf_array_release(call->arrays[i]);
    clf_kernel_release(call->kernel);
    clf_fleet_release(call->fleet);
    clf_error_release(call->error);
    *call = (glue_call){0};
    return taken != kept;
}

bool glue_take_warning(char text[GLUE_WARNING_BYTES]) {
    pthread_mutex_lock(&lock);
    bool has_one = taken != kept;
    if (has_one)
        memcpy(text, ring[taken++ % MAX_WARNINGS], GLUE_WARNING_BYTES);
    pthread_mutex_unlock(&lock);
    return has_one;
}
