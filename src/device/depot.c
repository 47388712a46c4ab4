#include "device/depot.h"

#include "base/locks.h"
#include "base/pages.h"
#include "device/device.h"

#include <stdlib.h>

#define SMALLEST (CLF_PARCEL_BYTES >> (CLF_PARCEL_SIZES - 1))

/* Memory comes in crates, each cut into parcels of one size. */
#define CRATE_BYTES (2 * CLF_MIB)
#define MAX_CRATES 64

struct clf_crate {
    struct clf_crate *next;
    clf_pinned memory;
    clf_parcel parcels[];
};

void clf_depot_init(clf_depot *depot, clf_device *device) {
    *depot = (clf_depot){.device = device, .lock = CLF_BRIEF_LOCK};
}

void clf_depot_destroy(clf_depot *depot) {
    while (depot->crates) {
        struct clf_crate *crate = depot->crates;
        depot->crates = crate->next;
        if (crate->memory.device)
            clf_pinned_free(&crate->memory);
        else
            clf_pages_free(crate->memory.data, CRATE_BYTES);
        free(crate);
    }
}

static clf_parcel **spares_for(clf_depot *depot, size_t bytes) {
    unsigned size = 0;
    while (SMALLEST << size < bytes)
        size++;
    return &depot->spares[size];
}

static void add_crate(clf_depot *depot, clf_parcel **spares) {
    size_t each = SMALLEST << (spares - depot->spares), count = CRATE_BYTES / each;
    struct clf_crate *crate = calloc(1, sizeof *crate + count * sizeof *crate->parcels);
    if (crate && depot->device->traits.shares_memory)
        crate->memory.data = clf_pages_new(CRATE_BYTES, NULL);
    else if (crate)
        clf_pinned_new(&crate->memory, depot->device, CRATE_BYTES, NULL);
    if (!crate || !crate->memory.data) {
        free(crate);
        return;
    }
    for (size_t i = count; i--;) {
        crate->parcels[i] = (clf_parcel){*spares, crate->memory.data + i * each, each};
        *spares = &crate->parcels[i];
    }
    crate->next = depot->crates;
    depot->crates = crate;
    depot->crate_count++;
}

clf_parcel *clf_depot_take(clf_depot *depot, size_t bytes) {
    if (bytes > CLF_PARCEL_BYTES)
        return NULL;
    clf_parcel **spares = spares_for(depot, bytes);
    pthread_mutex_lock(&depot->lock);
    if (!*spares && depot->crate_count < MAX_CRATES)
        add_crate(depot, spares);
    clf_parcel *parcel = *spares;
    if (parcel)
        *spares = parcel->next;
    pthread_mutex_unlock(&depot->lock);
    return parcel;
}

void clf_depot_give(clf_depot *depot, clf_parcel *parcel) {
    clf_parcel **spares = spares_for(depot, parcel->capacity);
    pthread_mutex_lock(&depot->lock);
    parcel->next = *spares;
    *spares = parcel;
    pthread_mutex_unlock(&depot->lock);
}
