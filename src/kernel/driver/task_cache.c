#include "kernel/driver/task_cache.h"

#include <stdlib.h>
#include <string.h>

#define COMPARED_FROM offsetof(clf_given_argument, size)
#define COMPARED_BYTES (sizeof(clf_given_argument) - COMPARED_FROM)
#define GRID_FROM offsetof(clf_grid, global)

typedef struct clf_cached_task {
    struct clf_cached_task *next; /* Among those that are being dropped. */
    clf_task_key key;             /* It holds the kernel. */
    clf_driver_call call;
    clf_decision decision;
    clf_given_argument arguments[]; /* Their values follow. */
} entry;

static uint64_t bit_of(const clf_storage *storage) {
    return (uint64_t)1 << ((uintptr_t)storage * UINT64_C(0x9E3779B97F4A7C15) >> 58);
}

static bool counts_value(const clf_task_key *key, const clf_given_argument *given) {
    return given->value && (key->has_values || given->kind != CLF_GIVEN_VALUE);
}

static uint64_t hash_of(const clf_task_key *key) {
    const clf_driver_call *call = key->call;
    uint64_t hash = clf_hash((uintptr_t)key->kernel + key->mode,
                             (const char *)&call->grid + GRID_FROM, sizeof call->grid - GRID_FROM);
    for (const clf_given_argument *given = call->arguments; given < call->arguments + call->count;
         given++)
        hash = counts_value(key, given)
                   ? clf_hash(hash, given->value, given->size)
                   : clf_hash(hash, (const char *)given + COMPARED_FROM, COMPARED_BYTES);
    return hash;
}

static bool keys_equal(const clf_task_key *a, const clf_task_key *b) {
    const clf_grid *one = &a->call->grid, *other = &b->call->grid;
    bool is_equal = a->hash == b->hash && a->kernel == b->kernel && a->mode == b->mode &&
                    one->dimensions == other->dimensions &&
                    memcmp((const char *)one + GRID_FROM, (const char *)other + GRID_FROM,
                           sizeof *one - GRID_FROM) == 0;
    for (unsigned i = 0; is_equal && i < a->call->count; i++) {
        const clf_given_argument *x = &a->call->arguments[i], *y = &b->call->arguments[i];
        is_equal = memcmp((const char *)x + COMPARED_FROM, (const char *)y + COMPARED_FROM,
                          COMPARED_BYTES) == 0 &&
                   (!counts_value(a, x) || memcmp(x->value, y->value, x->size) == 0);
    }
    return is_equal;
}

bool clf_task_cache_find(clf_task_cache *cache, clf_task_key *key, clf_decision *decision) {
    key->hash = hash_of(key);
    pthread_mutex_lock(&cache->lock);
    const entry *found = cache->entries[key->hash % CLF_CACHED_TASKS];
    bool is_found = found && keys_equal(&found->key, key);
    if (is_found) {
        *decision = found->decision;
        clf_task_retain(decision->task);
    }
    pthread_mutex_unlock(&cache->lock);
    return is_found;
}

static void drop(entry *list) {
    for (entry *next; list; list = next) {
        next = list->next;
        clf_task_release(list->decision.task);
        clf_driver_kernel_release(list->key.kernel);
        free(list);
    }
}

void clf_task_cache_add(clf_task_cache *cache, const clf_task_key *key,
                        const clf_decision *decision) {
    const clf_driver_call *call = key->call;
    entry *made = malloc(sizeof *made + clf_call_bytes(call));
    if (!made)
        return;
    *made = (entry){NULL, *key, clf_call_copy(call, made->arguments), *decision};
    made->key.call = &made->call;
    clf_driver_kernel_retain(key->kernel);
    clf_task_retain(decision->task);
    uint64_t storages = 0;
    for (unsigned i = 0; i < call->count; i++)
        storages |= call->arguments[i].storage ? bit_of(call->arguments[i].storage) : 0;
    size_t place = key->hash % CLF_CACHED_TASKS;
    pthread_mutex_lock(&cache->lock);
    entry *old = cache->entries[place];
    cache->entries[place] = made;
    cache->storages[place] = storages;
    pthread_mutex_unlock(&cache->lock);
    drop(old);
}

static bool holds(const entry *own, const clf_storage *storage) {
    for (unsigned i = 0; i < own->call.count; i++)
        if (own->arguments[i].storage == storage)
            return true;
    return false;
}

void clf_task_cache_forget(clf_task_cache *cache, const clf_storage *storage) {
    entry *dropped = NULL;
    uint64_t bit = bit_of(storage);
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < CLF_CACHED_TASKS; i++) {
        if (!(cache->storages[i] & bit) || !holds(cache->entries[i], storage))
            continue;
        cache->entries[i]->next = dropped;
        dropped = cache->entries[i];
        cache->entries[i] = NULL;
        cache->storages[i] = 0;
    }
    pthread_mutex_unlock(&cache->lock);
    drop(dropped);
}
