/* The tasks of recent launches. Programs repeat their launches, and to make a task and fit it to a
 * device takes longer than a small kernel does. Thread-safe. */
#ifndef CLF_KERNEL_DRIVER_TASK_CACHE_H
#define CLF_KERNEL_DRIVER_TASK_CACHE_H

#include "kernel/driver/driver_kernel.h"
#include "runtime/task.h"

#define CLF_CACHED_TASKS 512
#define CLF_MAX_WHY 320

typedef struct {
    clf_task *task;
    int device; /* As for clf_launch_pin, and clf_launch_tile. */
    size_t tile;
    char why[CLF_MAX_WHY]; /* Why it runs whole, or "" if it was proved safe to split. */
} clf_decision;

/* All that a decision depends on. */
typedef struct {
    clf_driver_kernel *kernel;
    const clf_driver_call *call;
    unsigned mode;
    bool has_values; /* Otherwise only the sizes of the call's values count. */
    uint64_t hash;   /* clf_task_cache_find sets this. */
} clf_task_key;

/* It starts as zeros. Each key has one place. */
typedef struct {
    pthread_mutex_t lock;
    struct clf_cached_task *entries[CLF_CACHED_TASKS];
    uint64_t storages[CLF_CACHED_TASKS]; /* For each, a bit for every storage that it may hold. */
} clf_task_cache;

/* If it returns true, the caller has a reference to the task. */
bool clf_task_cache_find(clf_task_cache *cache, clf_task_key *key, clf_decision *decision);

/* It does nothing if memory runs out. */
void clf_task_cache_add(clf_task_cache *cache, const clf_task_key *key,
                        const clf_decision *decision);

/* Drops the tasks that hold a storage, which no later call will name. */
void clf_task_cache_forget(clf_task_cache *cache, const clf_storage *storage);

#endif
