#include "runtime/placing/model_store.h"

#include "base/cache.h"
#include "base/locks.h"
#include "base/sizes.h"
#include "plan/recent_times.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The file is the entries that are in use, so a change to one needs a new name. */
#define FILE_NAME "speeds-1"

/* The entries are a set-associative cache, so a look-up reads only a few. */
#define SETS ((size_t)512)
#define WAYS 8

/* After an hour, an entry is stale after fewer jobs than CLF_STALE_JOBS. */
#define FEWER_JOBS 8
#define STALE_MILLISECONDS 3600000

/* A last sample that is so many times the usual may mean that the jobs have changed. */
#define UPSET 4

typedef struct {
    uint64_t key;
    uint64_t written; /* In milliseconds since 1970, or 0 if the entry is free. */
    clf_recent_times times;
    uint32_t ordinal, unused;
} entry;

_Static_assert(sizeof(entry) == 48, "an entry is stored as it is");

struct clf_model_store {
    pthread_mutex_t lock; /* Guards the rest. */
    bool changed;
    entry entries[SETS * WAYS];
};

static uint64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* The entry that has the key, or else the one that would make way for it. */
static entry *slot_for(clf_model_store *model_store, uint64_t key) {
    entry *set = &model_store->entries[key % SETS * WAYS], *oldest = set;
    for (entry *slot = set; slot < set + WAYS; slot++) {
        if (slot->key == key)
            return slot;
        oldest = slot->written < oldest->written ? slot : oldest;
    }
    return oldest;
}

static void merge_file(clf_model_store *model_store) {
    size_t size = 0;
    entry *stored = clf_cache_load_file(FILE_NAME, &size);
    pthread_mutex_lock(&model_store->lock);
    for (size_t i = 0; stored && i < size / sizeof *stored; i++) {
        entry *slot = slot_for(model_store, stored[i].key);
        if (slot->written < stored[i].written)
            *slot = stored[i];
    }
    pthread_mutex_unlock(&model_store->lock);
    free(stored);
}

clf_model_store *clf_model_store_open(void) {
    clf_model_store *model_store = calloc(1, sizeof *model_store);
    if (!model_store)
        return NULL;
    model_store->lock = CLF_BRIEF_LOCK;
    merge_file(model_store);
    return model_store;
}

void clf_model_store_close(clf_model_store *model_store) {
    if (!model_store)
        return;
    clf_model_store_save(model_store);
    pthread_mutex_destroy(&model_store->lock);
    free(model_store);
}

void clf_model_store_save(clf_model_store *model_store) {
    pthread_mutex_lock(&model_store->lock);
    entry *kept = model_store->changed ? malloc(sizeof model_store->entries) : NULL;
    model_store->changed = false;
    pthread_mutex_unlock(&model_store->lock);
    if (!kept)
        return;
    merge_file(model_store);
    size_t count = 0;
    pthread_mutex_lock(&model_store->lock);
    for (size_t i = 0; i < SETS * WAYS; i++)
        if (model_store->entries[i].written)
            kept[count++] = model_store->entries[i];
    pthread_mutex_unlock(&model_store->lock);
    clf_cache_store_file(FILE_NAME, kept, count * sizeof *kept);
    free(kept);
}

/* Another process may have counted further. */
static uint32_t jobs_since(const entry *known, uint32_t ordinal) {
    return (uint32_t)clf_less(ordinal, known->ordinal);
}

static bool is_stale(const entry *known, uint32_t ordinal) {
    uint32_t jobs = jobs_since(known, ordinal);
    return jobs >= CLF_STALE_JOBS ||
           (jobs >= FEWER_JOBS && milliseconds() > known->written + STALE_MILLISECONDS);
}

static uint32_t add(clf_model_store *model_store, uint64_t key, uint32_t ordinal, double sample) {
    pthread_mutex_lock(&model_store->lock);
    entry *slot = slot_for(model_store, key);
    if (slot->key != key || is_stale(slot, ordinal))
        *slot = (entry){.key = key};
    clf_recent_times_add(&slot->times, sample);
    slot->ordinal = ordinal;
    slot->written = milliseconds();
    model_store->changed = true;
    uint32_t runs = slot->times.runs;
    pthread_mutex_unlock(&model_store->lock);
    return runs;
}

uint32_t clf_model_store_count(clf_model_store *model_store, uint64_t key) {
    return add(model_store, key, 0, 0);
}

void clf_model_store_add(clf_model_store *model_store, uint64_t key, uint32_t ordinal,
                         double seconds) {
    if (isnormal((float)seconds) && seconds > 0)
        add(model_store, key, ordinal, seconds);
}

clf_estimate clf_model_store_recall(clf_model_store *model_store, uint64_t key, uint32_t ordinal) {
    pthread_mutex_lock(&model_store->lock);
    entry known = *slot_for(model_store, key);
    pthread_mutex_unlock(&model_store->lock);
    if (known.key != key)
        return (clf_estimate){0};
    double usual = clf_recent_times_median(&known.times);
    bool is_doubtful = is_stale(&known, ordinal) || known.times.samples[0] > UPSET * usual;
    return (clf_estimate){.seconds = usual,
                          .latest = known.times.samples[0],
                          .runs = is_doubtful ? 1 : known.times.runs,
                          .all_runs = known.times.runs,
                          .jobs_since = jobs_since(&known, ordinal)};
}
