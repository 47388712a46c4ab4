/* The pinned staging of a card's lanes. Pinning takes milliseconds for each, so a device that
 * starts beside a running job does it then, and not while it holds one of that job's tiles.
 * Thread-safe. */
#ifndef CLF_DEVICE_LANE_STAGING_H
#define CLF_DEVICE_LANE_STAGING_H

#include "base/sizes.h"
#include "device/pinned.h"

#include <pthread.h>

/* Staging is small whatever the tile's size, because pinning is slow. While the host copies one
 * slot, the device copies the other. NVIDIA's driver takes about 50 us for each copy however many
 * lanes there are, which is what keeps slots from being smaller. */
#define CLF_STAGING_SLOTS 2
#define CLF_SLOT_BYTES (4 * CLF_MIB)

/* It starts as zeros, but for its lock. */
typedef struct {
    pthread_mutex_t lock; /* Guards the rest. It is held while memory is pinned ahead. */
    clf_pinned spares[16];
    unsigned spare_count, taken;
} clf_lane_staging;

/* Pins ahead, until so many lanes have their staging or would find it ready. It stops at a failure,
 * which a lane then meets for itself. */
void clf_lane_staging_prepare(clf_device *device, unsigned lanes);

/* Gives a lane its staging, which it is to free. Returns false if none can be pinned. */
bool clf_lane_staging_take(clf_device *device, clf_pinned *staging);

void clf_lane_staging_destroy(clf_lane_staging *stock);

#endif
