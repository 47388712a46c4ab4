/* Checks of the library's own invariants. They are compiled only into a debugging build of the
 * tests, since the library that users run never aborts. */
#ifndef CLF_BASE_ASSERT_H
#define CLF_BASE_ASSERT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The static analyser learns from the checks, whichever build it reads. */
#if !defined CLF_ASSERTIONS && defined __clang_analyzer__
#define CLF_ASSERTIONS 1
#elif !defined CLF_ASSERTIONS
#define CLF_ASSERTIONS 0
#endif

static inline void clf_assert_at(bool holds, const char *file, int line, const char *condition) {
    if (holds)
        return;
    fprintf(stderr, "clfleet: %s:%d: this should hold: %s\n", file, line, condition);
    abort();
}

/* Other builds still compile the condition, but never evaluate it. */
#define CLF_ASSERT(condition)                                                                      \
    (CLF_ASSERTIONS ? clf_assert_at(condition, __FILE__, __LINE__, #condition) : (void)0)

/* pthreads has no call for this, but glibc records each mutex's owner. Another thread may be
 * changing the record, though never to this thread's number, so the race is harmless. */
__attribute__((no_sanitize("thread"))) static inline bool clf_holds(const pthread_mutex_t *lock) {
    return *(const volatile int *)&lock->__data.__owner == gettid();
}

#define CLF_ASSERT_HELD(lock) CLF_ASSERT(clf_holds(lock))
#define CLF_ASSERT_NOT_HELD(lock) CLF_ASSERT(!clf_holds(lock))

#endif
