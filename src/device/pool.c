#include "device/pool.h"

#include "base/error.h"
#include "base/sizes.h"
#include "device/device.h"

#include <stdlib.h>

/* Tiles need no more than this to keep a link busy, so it also bounds the spares. */
#define TILE_MEMORY CLF_GIB

static size_t reserved_for_tiles(const clf_pool *pool) {
    return clf_min(pool->limit / 2, TILE_MEMORY);
}

/* What is neither lent nor in a slab. Spares count as free, since they can be dropped. */
static size_t available(const clf_pool *pool) {
    return clf_less(pool->limit, pool->lent_bytes + pool->slab_bytes);
}

static void free_buffer(clf_buffer *buffer) {
    clReleaseMemObject(buffer->memory);
    free(buffer);
}

/* Drops the spares that were returned longest ago, until they take at most `bytes`. */
static void trim(clf_pool *pool, size_t bytes) {
    clf_buffer **link = &pool->spares;
    for (; *link && (*link)->bytes <= bytes; link = &(*link)->next)
        bytes -= (*link)->bytes;
    while (*link) {
        clf_buffer *buffer = *link;
        *link = buffer->next;
        pool->spare_bytes -= buffer->bytes;
        free_buffer(buffer);
    }
}

static clf_buffer *new_buffer(clf_pool *pool, size_t bytes, clf_error **error) {
    trim(pool, clf_min(available(pool) - bytes, TILE_MEMORY));
    clf_buffer *buffer = malloc(sizeof *buffer);
    if (!clf_allocated(buffer, error))
        return NULL;
    cl_int status;
    *buffer = (clf_buffer){
        .memory = clCreateBuffer(pool->device->context, CL_MEM_READ_WRITE, bytes, NULL, &status),
        .bytes = bytes,
    };
    if (clf_cl_ok(pool->device, status, "allocate memory", error))
        return buffer;
    free(buffer);
    return NULL;
}

/* Takes the smallest spare of `least` to `most` bytes, if there is one. */
static clf_buffer *take_spare(clf_pool *pool, size_t least, size_t most) {
    clf_buffer **best = NULL;
    for (clf_buffer **link = &pool->spares; *link; link = &(*link)->next) {
        size_t bytes = (*link)->bytes;
        if (bytes >= least && bytes <= most && (!best || bytes < (*best)->bytes))
            best = link;
    }
    if (!best)
        return NULL;
    clf_buffer *buffer = *best;
    *best = buffer->next;
    pool->spare_bytes -= buffer->bytes;
    return buffer;
}

void clf_pool_init(clf_pool *pool, const clf_device *device) {
    *pool = (clf_pool){.device = device};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->returned, NULL);
    clf_pool_limit(pool, 0);
}

void clf_pool_destroy(clf_pool *pool) {
    trim(pool, 0);
    pthread_cond_destroy(&pool->returned);
    pthread_mutex_destroy(&pool->lock);
}

void clf_pool_limit(clf_pool *pool, size_t bytes) {
    /* No query gives a device's free memory, and the driver needs some for itself. */
    size_t usable = pool->device->traits.memory / 8 * 7;
    pthread_mutex_lock(&pool->lock);
    pool->limit = bytes ? clf_min(bytes, usable) : usable;
    pthread_mutex_unlock(&pool->lock);
}

void clf_pool_room(clf_pool *pool, size_t *reserved, size_t *left) {
    pthread_mutex_lock(&pool->lock);
    *left = clf_less(pool->limit, pool->slab_bytes);
    *reserved = clf_min(reserved_for_tiles(pool), *left);
    pthread_mutex_unlock(&pool->lock);
}

bool clf_pool_borrow(clf_pool *pool, const size_t *sizes, unsigned count, clf_buffer **buffers,
                     clf_error **error) {
    size_t needed = 0;
    for (unsigned i = 0; i < count; i++) {
        needed += sizes[i];
        buffers[i] = NULL;
    }
    pthread_mutex_lock(&pool->lock);
    while (needed > available(pool) && pool->lent_bytes)
        pthread_cond_wait(&pool->returned, &pool->lock);
    bool ok = needed <= available(pool);
    if (!ok)
        CLF_FAIL(error, CLF_ERROR_MEMORY,
                 "a tile needs %zu bytes, and resident arrays leave %zu on device %u (%s)", needed,
                 available(pool), pool->device->index, pool->device->name);
    for (unsigned i = 0; ok && i < count; i++) {
        if (!sizes[i])
            continue;
        needed -= sizes[i];
        buffers[i] = take_spare(pool, sizes[i], clf_min(16 * sizes[i], available(pool) - needed));
        if (!buffers[i])
            buffers[i] = new_buffer(pool, sizes[i], error);
        ok = buffers[i] != NULL;
        pool->lent_bytes += ok ? buffers[i]->bytes : 0;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!ok)
        clf_pool_return(pool, buffers, count);
    return ok;
}

void clf_pool_return(clf_pool *pool, clf_buffer **buffers, unsigned count) {
    pthread_mutex_lock(&pool->lock);
    for (unsigned i = 0; i < count; i++) {
        if (!buffers[i])
            continue;
        pool->lent_bytes -= buffers[i]->bytes;
        pool->spare_bytes += buffers[i]->bytes;
        buffers[i]->next = pool->spares;
        pool->spares = buffers[i];
        buffers[i] = NULL;
    }
    pthread_cond_broadcast(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
}

bool clf_pool_new_slab(clf_pool *pool, size_t bytes, clf_buffer **slab, clf_error **error) {
    pthread_mutex_lock(&pool->lock);
    bool fits = bytes <= pool->device->traits.max_buffer && bytes <= available(pool) &&
                pool->slab_bytes + bytes <= pool->limit - reserved_for_tiles(pool);
    *slab = fits ? new_buffer(pool, bytes, error) : NULL;
    pool->slab_bytes += *slab ? bytes : 0;
    pthread_mutex_unlock(&pool->lock);
    return !fits || *slab;
}

void clf_pool_free_slab(clf_pool *pool, clf_buffer *slab) {
    if (!slab)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->slab_bytes -= slab->bytes;
    free_buffer(slab);
    pthread_cond_broadcast(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
}
