#include "device/lane_staging.h"

#include "device/device.h"

#define STAGING_BYTES (CLF_STAGING_SLOTS * CLF_SLOT_BYTES)

void clf_lane_staging_prepare(clf_device *device, unsigned lanes) {
    clf_lane_staging *stock = &device->lane_staging;
    pthread_mutex_lock(&stock->lock);
    while (stock->taken + stock->spare_count < clf_min(lanes, CLF_COUNT(stock->spares)) &&
           clf_pinned_new(&stock->spares[stock->spare_count], device, STAGING_BYTES, NULL))
        stock->spare_count++;
    pthread_mutex_unlock(&stock->lock);
}

bool clf_lane_staging_take(clf_device *device, clf_pinned *staging) {
    clf_lane_staging *stock = &device->lane_staging;
    pthread_mutex_lock(&stock->lock);
    bool has_spare = stock->spare_count > 0;
    if (has_spare)
        *staging = stock->spares[--stock->spare_count];
    stock->taken++;
    pthread_mutex_unlock(&stock->lock);
    return has_spare || clf_pinned_new(staging, device, STAGING_BYTES, NULL);
}

void clf_lane_staging_destroy(clf_lane_staging *stock) {
    while (stock->spare_count)
        clf_pinned_free(&stock->spares[--stock->spare_count]);
    pthread_mutex_destroy(&stock->lock);
}
