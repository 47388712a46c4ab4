/* Two kinds of lock that pthreads does not give by default. */
#ifndef CLF_BASE_LOCKS_H
#define CLF_BASE_LOCKS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A mutex that spins briefly before it sleeps. Waking a thread takes longer than a small job. */
#define CLF_BRIEF_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

/* A lock that is given in the order of asking, and whose holder can see that others want it. */
typedef struct {
    pthread_mutex_t lock; /* Guards `serving`. */
    pthread_cond_t passed;
    atomic_uint asked;
    unsigned serving;
} clf_turns;

#define CLF_TURNS ((clf_turns){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0})

static inline void clf_turn_take(clf_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    for (unsigned own = turns->asked++; turns->serving != own;)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

static inline void clf_turn_pass(clf_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    turns->serving++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

/* Only the holder may ask. */
static inline bool clf_turn_is_wanted(const clf_turns *turns) {
    return turns->asked - turns->serving > 1;
}

#endif
