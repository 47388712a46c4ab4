/* A set of jobs, by their slots. All zeros is the empty set. */
#ifndef CLF_PLAN_JOB_SET_H
#define CLF_PLAN_JOB_SET_H

#include <stdbool.h>
#include <stdint.h>

/* This bounds both the memory of a fast producer and every scan of the jobs. */
#define CLF_MAX_JOBS 256

#define CLF_JOB_WORDS (CLF_MAX_JOBS / 64)

typedef struct {
    uint64_t words[CLF_JOB_WORDS];
} clf_job_set;

static inline void clf_job_set_add(clf_job_set *set, unsigned slot) {
    set->words[slot / 64] |= (uint64_t)1 << slot % 64;
}

static inline void clf_job_set_remove(clf_job_set *set, unsigned slot) {
    set->words[slot / 64] &= ~((uint64_t)1 << slot % 64);
}

static inline bool clf_job_set_has(const clf_job_set *set, unsigned slot) {
    return set->words[slot / 64] >> slot % 64 & 1;
}

static inline bool clf_job_set_within(const clf_job_set *part, const clf_job_set *all) {
    uint64_t outside = 0;
    for (unsigned i = 0; i < CLF_JOB_WORDS; i++)
        outside |= part->words[i] & ~all->words[i];
    return !outside;
}

static inline bool clf_job_set_is_empty(const clf_job_set *set) {
    return clf_job_set_within(set, &(clf_job_set){0});
}

/* Takes a slot out of the set. Returns false if there was none. */
static inline bool clf_job_set_take(clf_job_set *set, unsigned *slot) {
    for (unsigned i = 0; i < CLF_JOB_WORDS; i++) {
        if (set->words[i]) {
            *slot = 64 * i + (unsigned)__builtin_ctzll(set->words[i]);
            set->words[i] &= set->words[i] - 1;
            return true;
        }
    }
    return false;
}

#endif
