#include "runtime/data/storage.h"

#include "base/error.h"
#include "base/host.h"
#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

/* A buffer's margins are each this part (1/16) of it, in whole pages, and at most 1 MiB. */
#define MARGIN_PART 16

/* Memory can be pinned for only one context, so it is pinned for the first discrete device. */
static clf_device *device_to_pin_for(clf_fleet *fleet, size_t bytes) {
    for (unsigned i = 0; bytes && i < fleet->device_count; i++) {
        clf_device *device = &fleet->devices[i];
        if (device->selected && !device->traits.shares_memory && bytes <= device->traits.max_buffer)
            return device;
    }
    return NULL;
}

static bool allocate(clf_storage *storage, clf_error **error) {
    clf_fleet *fleet = storage->fleet;
    if (storage->kind == CLF_STORAGE_OWNED) {
        /* Memory that can't be pinned works too, through staging. */
        clf_device *device = device_to_pin_for(fleet, storage->bytes);
        if (device && clf_pinned_new(&storage->pinned, device, storage->bytes, NULL)) {
            storage->host = memset(storage->pinned.data, 0, storage->bytes);
            return true;
        }
    }
    storage->host = storage->kind == CLF_STORAGE_SPREAD ? clf_pages_reserve(storage->bytes, error)
                                                        : clf_pages_new(storage->bytes, error);
    return storage->host != NULL;
}

static bool owns_memory(const clf_storage *storage) {
    return !storage->is_borrowed && !clf_storage_is_stream(storage);
}

static bool add_slabs(clf_storage *storage, clf_error **error) {
    if (storage->kind != CLF_STORAGE_RESIDENT && storage->kind != CLF_STORAGE_SPREAD)
        return true;
    storage->slabs = calloc(storage->fleet->device_count, sizeof *storage->slabs);
    return clf_allocated(storage->slabs, error);
}

clf_storage *clf_storage_borrow(clf_fleet *fleet, clf_storage_kind kind, void *host, size_t bytes,
                                clf_error **error) {
    clf_storage *storage = malloc(sizeof *storage);
    if (!clf_allocated(storage, error))
        return NULL;
    *storage = (clf_storage){.references = 1,
                             .fleet = fleet,
                             .kind = kind,
                             .bytes = bytes,
                             .host = host,
                             .is_borrowed = host || kind == CLF_STORAGE_WRAPPED,
                             .lock = CLF_BRIEF_LOCK,
                             .evicted = PTHREAD_COND_INITIALIZER};
    if (add_slabs(storage, error) && (!owns_memory(storage) || allocate(storage, error)))
        return storage;
    clf_storage_release(storage);
    return NULL;
}

clf_storage *clf_storage_new(clf_fleet *fleet, clf_storage_kind kind, size_t bytes,
                             clf_error **error) {
    return clf_storage_borrow(fleet, kind, NULL, bytes, error);
}

clf_storage *clf_storage_new_buffer(clf_fleet *fleet, clf_storage_kind kind, size_t bytes,
                                    clf_error **error) {
    size_t margin = clf_round_up(clf_min(bytes / MARGIN_PART + 1, CLF_MIB), clf_page_bytes());
    clf_storage *storage = clf_storage_new(fleet, kind, bytes + 2 * margin, error);
    if (!storage)
        return NULL;
    storage->host += margin;
    storage->bytes = bytes;
    storage->margin = margin;
    storage->is_blank = true;
    return storage;
}

void clf_storage_retain(clf_storage *storage) {
    atomic_fetch_add(&storage->references, 1);
}

void clf_storage_hold(clf_storage *storage) {
    pthread_mutex_lock(&storage->lock);
    storage->holds++;
    while (storage->is_evicting)
        pthread_cond_wait(&storage->evicted, &storage->lock);
    pthread_mutex_unlock(&storage->lock);
}

void clf_storage_let_go(clf_storage *storage) {
    pthread_mutex_lock(&storage->lock);
    storage->holds--;
    pthread_mutex_unlock(&storage->lock);
}

void clf_storage_release(clf_storage *storage) {
    if (atomic_fetch_sub(&storage->references, 1) > 1)
        return;
    clf_storage_hold(storage);
    for (unsigned i = 0; storage->slabs && i < storage->fleet->device_count; i++) {
        clf_slab *slab = &storage->slabs[i];
        clf_pool_free_slab(&storage->fleet->devices[i].pool, slab->buffer);
        clf_region_set_clear(&slab->valid);
        clf_region_set_clear(&slab->dirty);
    }
    free(storage->slabs);
    if (storage->pinned.device)
        clf_pinned_free(&storage->pinned);
    else if (owns_memory(storage) && storage->host)
        clf_pages_free(storage->host - storage->margin, storage->bytes + 2 * storage->margin);
    clf_marks_remove(&storage->marks, &(clf_region){0}, true);
    pthread_mutex_destroy(&storage->lock);
    free(storage);
}

clf_use clf_storage_use(const clf_storage *storage, clf_range range, bool writes) {
    /* A stream has no data to give an address, and has one position for all who use it. */
    if (clf_storage_is_stream(storage))
        return (clf_use){{(uintptr_t)storage, (uintptr_t)storage + 1}, .exclusive = true};
    uintptr_t base = (uintptr_t)storage->host;
    return (clf_use){{base + range.begin, base + range.end}, .exclusive = writes};
}

void clf_storage_record(clf_storage *storage, const clf_region *region, clf_error *failure) {
    pthread_mutex_lock(&storage->lock);
    if (storage->marks.count)
        clf_marks_remove(&storage->marks, region, clf_region_size(region) == storage->bytes);
    if (failure)
        clf_marks_add(&storage->marks, region, failure);
    pthread_mutex_unlock(&storage->lock);
}

bool clf_storage_check(clf_storage *storage, const clf_region *region, clf_error **error) {
    pthread_mutex_lock(&storage->lock);
    clf_error *cause = clf_marks_find(&storage->marks, region);
    if (cause)
        clf_error_share(error, cause);
    pthread_mutex_unlock(&storage->lock);
    return !cause;
}
