#include "kernel/memo.h"

#include "base/cache.h"

#include <stdlib.h>
#include <string.h>

clf_ruling *clf_memo_find(clf_memo *memo, const clf_ruling *wanted) {
    uint64_t hash = clf_hash(0, wanted->key, wanted->key_bytes);
    clf_ruling *found = NULL;
    pthread_mutex_lock(&memo->lock);
    for (unsigned i = 0; !found && i < memo->count; i++)
        if (memo->hashes[i] == hash && memo->rulings[i]->key_bytes == wanted->key_bytes &&
            memcmp(memo->rulings[i]->key, wanted->key, wanted->key_bytes) == 0)
            found = memo->rulings[i];
    if (found)
        atomic_fetch_add(&found->references, 1);
    pthread_mutex_unlock(&memo->lock);
    return found;
}

void clf_memo_add(clf_memo *memo, clf_ruling *ruling) {
    uint64_t hash = clf_hash(0, ruling->key, ruling->key_bytes);
    atomic_fetch_add(&ruling->references, 1);
    pthread_mutex_lock(&memo->lock);
    unsigned at = memo->count < CLF_MEMO_ENTRIES ? memo->count++ : memo->oldest++ % CLF_MEMO_ENTRIES;
    clf_ruling *dropped = memo->rulings[at];
    memo->rulings[at] = ruling;
    memo->hashes[at] = hash;
    pthread_mutex_unlock(&memo->lock);
    clf_ruling_release(dropped);
}

void clf_memo_clear(clf_memo *memo) {
    for (unsigned i = 0; i < memo->count; i++)
        clf_ruling_release(memo->rulings[i]);
    pthread_mutex_destroy(&memo->lock);
}

void clf_ruling_release(clf_ruling *ruling) {
    if (!ruling || atomic_fetch_sub(&ruling->references, 1) > 1)
        return;
    clf_verdict_free(ruling->verdict);
    free(ruling);
}
