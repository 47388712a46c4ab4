/* Replaces the C library's CLOCK_MONOTONIC with a clock that can jump ahead, and stand still. */
#include "clock.h"

#include "base/clock.h"
#include "faults.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BILLION 1000000000

/* The sanitizers read the clock from inside their allocators, where they can't check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

/* In nanoseconds. If this is negative, the clock stands still at minus this. Otherwise the clock is
 * ahead of the real one by this much. It is one number, so that reading it needs no lock. */
static _Atomic int64_t setting;

static _Atomic size_t naps;

UNCHECKED static int64_t real_time(void) {
    struct timespec time = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * BILLION + time.tv_nsec;
}

UNCHECKED static int64_t simulated_time(void) {
    int64_t seen = atomic_load_explicit(&setting, memory_order_relaxed);
    return seen < 0 ? -seen : real_time() + seen;
}

UNCHECKED static struct timespec timespec_of(int64_t time) {
    return (struct timespec){time / BILLION, time % BILLION};
}

/* The C library's headers give these functions' parameters reserved names. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
UNCHECKED FAULTS_API int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = timespec_of(simulated_time());
    return 0;
}

/* It waits, in real time, for as long as the deadline is ahead of the simulated clock. */
FAULTS_API int pthread_cond_clockwait(pthread_cond_t *signal, pthread_mutex_t *lock,
                                      clockid_t clock, const struct timespec *deadline) {
    __typeof__(pthread_cond_clockwait) *next;
    *(void **)&next = dlsym(RTLD_NEXT, "pthread_cond_clockwait");
    int64_t left = deadline->tv_sec * BILLION + deadline->tv_nsec - simulated_time();
    struct timespec real = timespec_of(real_time() + (left > 0 ? left : 0));
    return next(signal, lock, clock, clock == CLOCK_MONOTONIC ? &real : deadline);
}

FAULTS_API int nanosleep(const struct timespec *span, struct timespec *left) {
    atomic_fetch_add_explicit(&naps, 1, memory_order_relaxed);
    return (int)syscall(SYS_nanosleep, span, left);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void refuse(const char *why) {
    fprintf(stderr, "the simulated clock %s\n", why);
    abort();
}

void faults_pass_time(double seconds) {
    if (clf_now() + seconds > (double)(INT64_MAX / BILLION))
        refuse("has run out of nanoseconds");
    int64_t span = (int64_t)(seconds * BILLION), seen = setting;
    while (!atomic_compare_exchange_weak(&setting, &seen, seen < 0 ? seen - span : seen + span))
        continue;
    /* A test that the real clock still ruled would mostly pass, and mean nothing. */
    int64_t least = simulated_time();
    if (clf_now() < (double)least / BILLION - 1e-6)
        refuse("is used only if the fault layer is linked or preloaded");
}

void faults_stop_clock(void) {
    setting = -simulated_time();
}

void faults_restart_clock(void) {
    int64_t lead = simulated_time() - real_time();
    setting = lead > 0 ? lead : 0;
}

void clock_spin_until(double time) {
    while (clf_now() < time)
        if (setting < 0)
            faults_pass_time(time - clf_now() + 1e-6);
}

size_t clock_naps(void) {
    return naps;
}
