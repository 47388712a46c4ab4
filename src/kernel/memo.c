#include "kernel/memo.h"

#include "base/cache.h"

#include <stdlib.h>
#include <string.h>

clf_analysis *clf_memo_find(clf_memo *memo, const clf_analysis *wanted) {
    uint64_t hash = clf_hash(0, wanted->key, wanted->key_bytes);
    clf_analysis *found = NULL;
    pthread_mutex_lock(&memo->lock);
    for (unsigned i = 0; !found && i < memo->count; i++)
        if (memo->hashes[i] == hash && memo->analyses[i]->key_bytes == wanted->key_bytes &&
            memcmp(memo->analyses[i]->key, wanted->key, wanted->key_bytes) == 0)
            found = memo->analyses[i];
    if (found)
        atomic_fetch_add(&found->references, 1);
    pthread_mutex_unlock(&memo->lock);
    return found;
}

void clf_memo_add(clf_memo *memo, clf_analysis *analysis) {
    uint64_t hash = clf_hash(0, analysis->key, analysis->key_bytes);
    atomic_fetch_add(&analysis->references, 1);
    pthread_mutex_lock(&memo->lock);
    unsigned at =
        memo->count < CLF_MEMO_ENTRIES ? memo->count++ : memo->oldest++ % CLF_MEMO_ENTRIES;
    clf_analysis *dropped = memo->analyses[at];
    memo->analyses[at] = analysis;
    memo->hashes[at] = hash;
    pthread_mutex_unlock(&memo->lock);
    clf_analysis_release(dropped);
}

void clf_memo_clear(clf_memo *memo) {
    for (unsigned i = 0; i < memo->count; i++)
        clf_analysis_release(memo->analyses[i]);
    pthread_mutex_destroy(&memo->lock);
}

void clf_analysis_release(clf_analysis *analysis) {
    if (!analysis || atomic_fetch_sub(&analysis->references, 1) > 1)
        return;
    clf_verdict_free(analysis->verdict);
    free(analysis);
}
