/* Small staging buffers of host memory for one device's express jobs: pinned, unless the device
 * shares the host's memory. They are kept until the device closes. Thread-safe. */
#ifndef CLF_DEVICE_STAGING_POOL_H
#define CLF_DEVICE_STAGING_POOL_H

#include "base/sizes.h"
#include "device/pinned.h"

#include <pthread.h>

/* Staging buffers are powers of two, from 4 KiB to this. */
#define CLF_MAX_STAGING_BYTES (CLF_MIB / 2)
#define CLF_STAGING_SIZES 8

typedef struct clf_staging_buffer {
    struct clf_staging_buffer *next;
    char *data;
    size_t capacity;
} clf_staging_buffer;

typedef struct {
    clf_device *device;
    pthread_mutex_t lock; /* Guards the rest. */
    clf_staging_buffer *spares[CLF_STAGING_SIZES];
    struct clf_chunk *chunks;
    unsigned chunk_count;
} clf_staging_pool;

void clf_staging_pool_init(clf_staging_pool *staging_pool, clf_device *device);
void clf_staging_pool_destroy(clf_staging_pool *staging_pool);

/* Returns NULL if the staging buffer would be too large, or there is no memory for it. */
clf_staging_buffer *clf_staging_pool_take(clf_staging_pool *staging_pool, size_t bytes);
void clf_staging_pool_give(clf_staging_pool *staging_pool, clf_staging_buffer *staging_buffer);

#endif
