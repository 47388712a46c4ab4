/* Two kinds of lock that pthreads does not give by default. */
#ifndef CLF_BASE_LOCKS_H
#define CLF_BASE_LOCKS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A mutex that spins briefly before it sleeps. Waking a thread takes longer than a small job. */
#define CLF_BRIEF_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

/* A lock that is given in the order of asking (a ticket lock), and whose holder can see that others
 * want it. */
typedef struct {
    pthread_mutex_t lock; /* Guards `serving`. */
    pthread_cond_t passed;
    atomic_uint asked;
    unsigned serving;
} clf_fair_lock;

#define CLF_FAIR_LOCK ((clf_fair_lock){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0})

static inline void clf_fair_lock_take(clf_fair_lock *fair) {
    pthread_mutex_lock(&fair->lock);
    for (unsigned own = fair->asked++; fair->serving != own;)
        pthread_cond_wait(&fair->passed, &fair->lock);
    pthread_mutex_unlock(&fair->lock);
}

static inline void clf_fair_lock_release(clf_fair_lock *fair) {
    pthread_mutex_lock(&fair->lock);
    fair->serving++;
    pthread_cond_broadcast(&fair->passed);
    pthread_mutex_unlock(&fair->lock);
}

/* Only the holder may ask. */
static inline bool clf_fair_lock_is_wanted(const clf_fair_lock *fair) {
    return fair->asked - fair->serving > 1;
}

#endif
