/* The verdicts on a kernel's latest launches, so that a launch that recurs is not analysed again.
 */
#ifndef CLF_KERNEL_MEMO_H
#define CLF_KERNEL_MEMO_H

#include "analysis/verdict.h"

#include <pthread.h>
#include <stdatomic.h>

/* A sort of 2^22 elements has as many different passes. */
#define CLF_MEMO_ENTRIES 256

/* It never changes once it is in a memo. */
typedef struct {
    atomic_uint references;
    clf_verdict *verdict;
    size_t local[3]; /* As it was given or chosen, or zeros. */
    size_t key_bytes;
    char key[]; /* All that the verdict depends on. */
} clf_analysis;

typedef struct {
    pthread_mutex_t lock; /* Guards the rest. */
    unsigned count, oldest;
    uint64_t hashes[CLF_MEMO_ENTRIES];
    clf_analysis *analyses[CLF_MEMO_ENTRIES];
} clf_memo;

/* Returns a new reference to the analysis that has the same key as `wanted`, or NULL. */
clf_analysis *clf_memo_find(clf_memo *memo, const clf_analysis *wanted);
void clf_memo_add(clf_memo *memo, clf_analysis *analysis);
void clf_memo_clear(clf_memo *memo);

void clf_analysis_release(clf_analysis *analysis);

#endif
