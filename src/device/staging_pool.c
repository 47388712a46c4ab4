#include "device/staging_pool.h"

#include "base/locks.h"
#include "base/pages.h"
#include "device/device.h"

#include <stdlib.h>

#define SMALLEST (CLF_MAX_STAGING_BYTES >> (CLF_STAGING_SIZES - 1))

/* Memory comes in chunks, each cut into staging buffers of one size. */
#define CHUNK_BYTES (2 * CLF_MIB)
#define MAX_CHUNKS 64

struct clf_chunk {
    struct clf_chunk *next;
    clf_pinned memory;
    clf_staging_buffer staging_buffers[];
};

void clf_staging_pool_init(clf_staging_pool *staging_pool, clf_device *device) {
    *staging_pool = (clf_staging_pool){.device = device, .lock = CLF_BRIEF_LOCK};
}

void clf_staging_pool_destroy(clf_staging_pool *staging_pool) {
    while (staging_pool->chunks) {
        struct clf_chunk *chunk = staging_pool->chunks;
        staging_pool->chunks = chunk->next;
        if (chunk->memory.device)
            clf_pinned_free(&chunk->memory);
        else
            clf_pages_free(chunk->memory.data, CHUNK_BYTES);
        free(chunk);
    }
}

static clf_staging_buffer **spares_for(clf_staging_pool *staging_pool, size_t bytes) {
    unsigned size = 0;
    while (SMALLEST << size < bytes)
        size++;
    return &staging_pool->spares[size];
}

static void add_chunk(clf_staging_pool *staging_pool, clf_staging_buffer **spares) {
    size_t each = SMALLEST << (spares - staging_pool->spares), count = CHUNK_BYTES / each;
    struct clf_chunk *chunk = calloc(1, sizeof *chunk + count * sizeof *chunk->staging_buffers);
    if (chunk && staging_pool->device->traits.shares_memory)
        chunk->memory.data = clf_pages_new(CHUNK_BYTES, NULL);
    else if (chunk)
        clf_pinned_new(&chunk->memory, staging_pool->device, CHUNK_BYTES, NULL);
    if (!chunk || !chunk->memory.data) {
        free(chunk);
        return;
    }
    for (size_t i = count; i--;) {
        chunk->staging_buffers[i] =
            (clf_staging_buffer){*spares, chunk->memory.data + i * each, each};
        *spares = &chunk->staging_buffers[i];
    }
    chunk->next = staging_pool->chunks;
    staging_pool->chunks = chunk;
    staging_pool->chunk_count++;
}

clf_staging_buffer *clf_staging_pool_take(clf_staging_pool *staging_pool, size_t bytes) {
    if (bytes > CLF_MAX_STAGING_BYTES)
        return NULL;
    clf_staging_buffer **spares = spares_for(staging_pool, bytes);
    pthread_mutex_lock(&staging_pool->lock);
    if (!*spares && staging_pool->chunk_count < MAX_CHUNKS)
        add_chunk(staging_pool, spares);
    clf_staging_buffer *staging_buffer = *spares;
    if (staging_buffer)
        *spares = staging_buffer->next;
    pthread_mutex_unlock(&staging_pool->lock);
    return staging_buffer;
}

void clf_staging_pool_give(clf_staging_pool *staging_pool, clf_staging_buffer *staging_buffer) {
    clf_staging_buffer **spares = spares_for(staging_pool, staging_buffer->capacity);
    pthread_mutex_lock(&staging_pool->lock);
    staging_buffer->next = *spares;
    *spares = staging_buffer;
    pthread_mutex_unlock(&staging_pool->lock);
}
