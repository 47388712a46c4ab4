/* Small parcels of host memory for one device's express jobs: pinned, unless the device shares the
 * host's memory. They are kept until the device closes. Thread-safe. */
#ifndef CLF_DEVICE_DEPOT_H
#define CLF_DEVICE_DEPOT_H

#include "base/sizes.h"
#include "device/pinned.h"

#include <pthread.h>

/* Parcels are powers of two, from 4 KiB to this. */
#define CLF_PARCEL_BYTES (CLF_MIB / 2)
#define CLF_PARCEL_SIZES 8

typedef struct clf_parcel {
    struct clf_parcel *next;
    char *data;
    size_t capacity;
} clf_parcel;

typedef struct {
    clf_device *device;
    pthread_mutex_t lock; /* Guards the rest. */
    clf_parcel *spares[CLF_PARCEL_SIZES];
    struct clf_crate *crates;
    unsigned crate_count;
} clf_depot;

void clf_depot_init(clf_depot *depot, clf_device *device);
void clf_depot_destroy(clf_depot *depot);

/* Returns NULL if the parcel would be too large, or there is no memory for it. */
clf_parcel *clf_depot_take(clf_depot *depot, size_t bytes);
void clf_depot_give(clf_depot *depot, clf_parcel *parcel);

#endif
