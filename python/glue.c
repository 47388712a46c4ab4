#include "glue.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Every call takes them as it ends. Any that come while so many wait are dropped. */
#define MAX_WARNINGS 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards changes to the ring. */
static char ring[MAX_WARNINGS][GLUE_WARNING_BYTES];
static atomic_size_t kept, taken;

static atomic_bool is_forgotten;

struct glue_checker {
    pthread_t thread;
    clf_launch *launch;
    clf_error *error;
};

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
    call->made.fleet = clf_fleet_open(selector, &call->error);
    if (call->made.fleet)
        clf_fleet_on_warning(call->made.fleet, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void glue_resident(glue_call *call, clf_fleet *fleet, clf_type type, unsigned axes,
                   const size_t *shape) {
    call->made.resident = clf_array_resident(fleet, type, axes, shape, &call->error);
}

void glue_load(glue_call *call, clf_fleet *fleet, bool is_path, const char *text, const char *name,
               const char *options) {
    sigset_t mask = block_interrupts();
    call->made.kernel = (is_path ? clf_kernel_from_file : clf_kernel_from_source)(
        fleet, text, name, options, &call->error);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void glue_hand_over(glue_call *call, glue_handles *handles) {
    *handles = call->made;
    call->made = (glue_handles){0};
}

void glue_release(glue_handles *handles) {
    if (is_forgotten)
        return;
    clf_array_release(handles->resident);
    clf_kernel_release(handles->kernel);
    clf_fleet_release(handles->fleet);
    *handles = (glue_handles){0};
}

clf_array *glue_own(glue_call *call, clf_array *array) {
    return call->arrays[call->array_count++] = array;
}

clf_array *glue_wrap(glue_call *call, clf_fleet *fleet, void *data, clf_type type, unsigned axes,
                     const size_t *shape) {
    return glue_own(call, clf_array_wrap(fleet, data, type, axes, shape, &call->error));
}

unsigned glue_filter(glue_call *call, unsigned node, clf_type type) {
    unsigned added = clf_expression_filter(call->expression, node, call->chain, type);
    clf_chain_release(call->chain);
    call->chain = NULL;
    return added;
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

static void *check(void *argument) {
    struct glue_checker *checker = argument;
    clf_launch_check(checker->launch, &checker->error);
    return NULL;
}

static void start_check(glue_call *call) {
    struct glue_checker *checker = calloc(1, sizeof *checker);
    sigset_t mask = block_interrupts();
    if (checker)
        checker->launch = call->launch;
    if (checker && pthread_create(&checker->thread, NULL, check, checker) == 0) {
        call->checker = checker;
    } else {
        free(checker);
        clf_error_raise(CLF_ERROR_MEMORY, "cannot start a thread for the check", NULL,
                        &call->error);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static bool join_check(glue_call *call, double seconds) {
    const long billion = 1000000000;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + (long)(seconds * (double)billion);
    deadline = (struct timespec){deadline.tv_sec + nanoseconds / billion, nanoseconds % billion};
    if (pthread_timedjoin_np(call->checker->thread, NULL, &deadline) != 0)
        return false;
    call->error = call->checker->error;
    free(call->checker);
    call->checker = NULL;
    return true;
}

bool glue_check(glue_call *call, double seconds) {
    if (!call->checker && !call->error)
        start_check(call);
    return glue_wait(call, seconds);
}

bool glue_wait(glue_call *call, double seconds) {
    return call->checker ? join_check(call, seconds) : clf_job_wait_for(call->job, seconds);
}

bool glue_end(glue_call *call) {
    if (is_forgotten)
        return false;
    free(call->explanation);
    clf_summary_release(call->summary);
    clf_table_release(call->table);
    clf_job_release(call->job);
    clf_launch_release(call->launch);
    clf_expression_release(call->expression);
    clf_chain_release(call->chain);
    for (unsigned i = 0; i < call->array_count; i++)
        clf_array_release(call->arrays[i]);
    glue_release(&call->made);
    clf_error_release(call->error);
    *call = (glue_call){0};
    return taken != kept;
}

void glue_forget(void) {
    is_forgotten = true;
}

static void exit_at_once(int status, void *unused) {
    (void)unused;
    fflush(NULL);
    _exit(status);
}

void glue_leave_running(void) {
    glue_forget();
    on_exit(exit_at_once, NULL); /* The last to be registered runs first. */
}

bool glue_take_warning(char text[GLUE_WARNING_BYTES]) {
    pthread_mutex_lock(&lock);
    bool has_one = taken != kept;
    if (has_one)
        memcpy(text, ring[taken++ % MAX_WARNINGS], GLUE_WARNING_BYTES);
    pthread_mutex_unlock(&lock);
    return has_one;
}
