#ifndef CLF_BASE_CLOCK_H
#define CLF_BASE_CLOCK_H

#include <pthread.h>
#include <sched.h>
#include <time.h>

/* Seconds on a clock that never steps back. */
static inline double clf_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline struct timespec clf_timespec(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline void clf_sleep(double seconds) {
    struct timespec span = clf_timespec(seconds);
    nanosleep(&span, NULL);
}

/* One iteration of a spin-wait. It gives way to the core's other hardware thread, and to any thread
 * that is waiting for a core. */
static inline void clf_relax(void) {
#ifdef __SSE2__
    for (int i = 0; i < 32; i++)
        __builtin_ia32_pause();
#endif
    sched_yield();
}

/* Waits for a signal, or until clf_now reaches `deadline`. */
static inline void clf_wait_until(pthread_cond_t *signal, pthread_mutex_t *lock, double deadline) {
#if !__GLIBC_PREREQ(2, 30)
    /* The wheel also runs on a glibc so old that it can wait only by the time of day. */
    extern int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t,
                                      const struct timespec *) __attribute__((weak));
    if (!pthread_cond_clockwait) {
        struct timespec day;
        clock_gettime(CLOCK_REALTIME, &day);
        day = clf_timespec((double)day.tv_sec + (double)day.tv_nsec * 1e-9 + deadline - clf_now());
        pthread_cond_timedwait(signal, lock, &day);
        return;
    }
#endif
    struct timespec time = clf_timespec(deadline);
    pthread_cond_clockwait(signal, lock, CLOCK_MONOTONIC, &time);
}

#endif
