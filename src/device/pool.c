#include "device/pool.h"

#include "base/assert.h"
#include "base/error.h"
#include "base/locks.h"
#include "base/sizes.h"
#include "device/device.h"

#include <stdlib.h>

/* Tiles seldom need more than this to keep a link busy. Those of a volume with a deep halo do, so a
 * large card gives them a part of its memory. The same bounds the spares. */
#define TILE_MEMORY CLF_GIB
#define CARD_PART 16
#define SPARE_SLAB_BYTES (64 * CLF_MIB)

static size_t tile_memory(const clf_pool *pool, size_t limit) {
    return clf_max(TILE_MEMORY, pool->device->traits.shares_memory ? 0 : limit / CARD_PART);
}

size_t clf_pool_reserve(const clf_pool *pool, size_t limit) {
    return clf_min(limit / 2, tile_memory(pool, limit));
}

/* What is neither lent nor in a slab. Idle buffers count as free, since they can be dropped. */
static size_t available(const clf_pool *pool) {
    CLF_ASSERT_HELD(&pool->lock);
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
        free_buffer(buffer);
    }
}

/* Drops idle shared buffers until they fit in `bytes`, and returns what is left of that. */
static size_t trim_shared(clf_pool *pool, size_t bytes) {
    for (clf_buffer **link = &pool->shared; *link;) {
        clf_buffer *buffer = *link;
        if (!buffer->users && buffer->bytes > bytes) {
            *link = buffer->next;
            free_buffer(buffer);
        } else {
            bytes -= buffer->users ? 0 : buffer->bytes;
            link = &buffer->next;
        }
    }
    return bytes;
}

static clf_buffer *new_buffer(clf_pool *pool, size_t bytes, clf_error **error) {
    trim(pool, clf_min(trim_shared(pool, available(pool) - bytes), tile_memory(pool, pool->limit)));
    clf_buffer *buffer = malloc(sizeof *buffer);
    if (!clf_allocated(buffer, error))
        return NULL;
    cl_int status;
    *buffer = (clf_buffer){
        .memory = clCreateBuffer(pool->device->context, CL_MEM_READ_WRITE, bytes, NULL, &status),
        .bytes = bytes,
    };
    if (status == CL_SUCCESS)
        return buffer;
    clf_cl_report_allocation(pool->device, status, "allocate memory", error);
    free(buffer);
    return NULL;
}

/* Takes the smallest spare of `least` to `most` bytes, if there is one. */
static clf_buffer *take_spare(clf_pool *pool, size_t least, size_t most) {
    CLF_ASSERT_HELD(&pool->lock);
    clf_buffer **best = NULL;
    for (clf_buffer **link = &pool->spares; *link; link = &(*link)->next) {
        size_t bytes = (*link)->bytes;
        if (bytes >= least && bytes <= most && (!best || bytes < (*best)->bytes))
            best = link;
        if (bytes == least)
            break;
    }
    if (!best)
        return NULL;
    clf_buffer *buffer = *best;
    *best = buffer->next;
    return buffer;
}

void clf_pool_init(clf_pool *pool, const clf_device *device) {
    *pool = (clf_pool){.device = device, .lock = CLF_BRIEF_LOCK};
    pool->slabs.next = pool->slabs.previous = &pool->slabs;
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
    *reserved = clf_min(clf_pool_reserve(pool, pool->limit), *left);
    pthread_mutex_unlock(&pool->lock);
}

static clf_buffer **find_shared(clf_pool *pool, const void *key) {
    CLF_ASSERT_HELD(&pool->lock);
    clf_buffer **link = &pool->shared;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

/* What the loans would add to the bytes that are lent. */
static size_t needed_for(clf_pool *pool, const clf_loan *loans, unsigned count) {
    size_t needed = 0;
    for (unsigned i = 0; i < count; i++) {
        const clf_buffer *shared = loans[i].key ? *find_shared(pool, loans[i].key) : NULL;
        needed += shared && shared->users ? 0 : loans[i].bytes;
    }
    return needed;
}

static void lend(clf_pool *pool, clf_buffer *buffer) {
    CLF_ASSERT_HELD(&pool->lock);
    if (buffer && !buffer->users++)
        pool->lent_bytes += buffer->bytes;
}

/* Where buffers are host memory, jobs that each need a little more than the last would otherwise
 * leave a spare of every size. */
static void drop_outgrown(clf_pool *pool, size_t bytes) {
    clf_buffer *spare =
        pool->device->traits.shares_memory ? take_spare(pool, bytes - bytes / 2, bytes) : NULL;
    if (spare)
        free_buffer(spare);
}

static clf_buffer *lend_new(clf_pool *pool, clf_loan loan, size_t most, clf_error **error) {
    clf_buffer *buffer =
        take_spare(pool, loan.bytes, loan.is_exact ? loan.bytes : clf_min(16 * loan.bytes, most));
    if (!buffer) {
        drop_outgrown(pool, loan.bytes);
        buffer = new_buffer(pool, loan.bytes, error);
    }
    lend(pool, buffer);
    if (buffer && loan.key) {
        buffer->key = loan.key;
        buffer->filled = false;
        buffer->claimed = buffer->sent = 0;
        buffer->next = pool->shared;
        pool->shared = buffer;
    }
    return buffer;
}

static bool borrow(clf_pool *pool, const clf_loan *loans, unsigned count, bool waits,
                   clf_buffer **buffers, clf_error **error) {
    pthread_mutex_lock(&pool->lock);
    while (waits && needed_for(pool, loans, count) > available(pool) && pool->lent_bytes)
        pthread_cond_wait(&pool->returned, &pool->lock);
    bool ok = needed_for(pool, loans, count) <= available(pool);
    if (!ok)
        clf_error_set(
            error, CLF_ERROR_MEMORY, (int)pool->device->index, NULL,
            "a tile needs %zu bytes, and the limit, less any slabs, leaves %zu on device %u (%s)",
            needed_for(pool, loans, count), available(pool), pool->device->index,
            pool->device->name);
    /* Shared buffers go first, so that making room for the others does not drop them. */
    for (unsigned i = 0; i < count; i++) {
        buffers[i] = ok && loans[i].key ? *find_shared(pool, loans[i].key) : NULL;
        lend(pool, buffers[i]);
    }
    size_t needed = needed_for(pool, loans, count);
    for (unsigned i = 0; ok && i < count; i++) {
        if (!loans[i].bytes || buffers[i])
            continue;
        needed -= loans[i].bytes;
        buffers[i] = lend_new(pool, loans[i], available(pool) - needed, error);
        ok = buffers[i] != NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!ok)
        clf_pool_return(pool, buffers, count);
    return ok;
}

bool clf_pool_borrow(clf_pool *pool, const clf_loan *loans, unsigned count, clf_buffer **buffers,
                     clf_error **error) {
    return borrow(pool, loans, count, true, buffers, error);
}

bool clf_pool_try_borrow(clf_pool *pool, const clf_loan *loans, unsigned count,
                         clf_buffer **buffers) {
    return borrow(pool, loans, count, false, buffers, NULL);
}

static void add_spare(clf_pool *pool, clf_buffer *buffer) {
    CLF_ASSERT_HELD(&pool->lock);
    buffer->key = NULL;
    buffer->next = pool->spares;
    pool->spares = buffer;
}

void clf_pool_return(clf_pool *pool, clf_buffer **buffers, unsigned count) {
    pthread_mutex_lock(&pool->lock);
    for (unsigned i = 0; i < count; i++) {
        if (buffers[i] && !--buffers[i]->users) {
            pool->lent_bytes -= buffers[i]->bytes;
            if (!buffers[i]->key)
                add_spare(pool, buffers[i]);
        }
        buffers[i] = NULL;
    }
    pthread_cond_broadcast(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
}

void clf_pool_trim(clf_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    trim_shared(pool, 0);
    trim(pool, 0);
    pthread_mutex_unlock(&pool->lock);
}

void clf_pool_forget(clf_pool *pool, const void *key) {
    pthread_mutex_lock(&pool->lock);
    clf_buffer **link = find_shared(pool, key), *buffer = *link;
    if (buffer) {
        *link = buffer->next;
        add_spare(pool, buffer);
    }
    pthread_mutex_unlock(&pool->lock);
}

bool clf_pool_demand(clf_pool *pool, size_t bytes) {
    pthread_mutex_lock(&pool->lock);
    bool has_room = pool->slab_bytes + bytes <= pool->limit;
    pool->demanded += has_room ? bytes : 0;
    pthread_mutex_unlock(&pool->lock);
    return has_room;
}

void clf_pool_waive(clf_pool *pool, size_t bytes) {
    pthread_mutex_lock(&pool->lock);
    pool->demanded -= bytes;
    pthread_mutex_unlock(&pool->lock);
}

size_t clf_pool_total(clf_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    size_t limit = pool->limit;
    pthread_mutex_unlock(&pool->lock);
    return limit;
}

static size_t slab_room(const clf_pool *pool) {
    CLF_ASSERT_HELD(&pool->lock);
    return clf_less(pool->limit, clf_max(clf_pool_reserve(pool, pool->limit), pool->demanded));
}

size_t clf_pool_slab_room(clf_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    size_t room = slab_room(pool);
    pthread_mutex_unlock(&pool->lock);
    return room;
}

bool clf_pool_can_shed(clf_pool *pool, size_t bytes, clf_owner_test *is_idle) {
    pthread_mutex_lock(&pool->lock);
    size_t excess = clf_less(pool->slab_bytes, bytes), idle = 0;
    for (const clf_buffer *slab = pool->slabs.next; idle < excess && slab != &pool->slabs;
         slab = slab->next)
        idle += is_idle(slab->owner, pool->device) ? slab->bytes : 0;
    pthread_mutex_unlock(&pool->lock);
    return excess && idle >= excess;
}

static void join_ring(clf_pool *pool, clf_buffer *slab) {
    CLF_ASSERT_HELD(&pool->lock);
    slab->next = &pool->slabs;
    slab->previous = pool->slabs.previous;
    slab->next->previous = slab->previous->next = slab;
}

static void leave_ring(clf_buffer *slab) {
    slab->previous->next = slab->next;
    slab->next->previous = slab->previous;
}

bool clf_pool_new_slab(clf_pool *pool, size_t bytes, void *owner, clf_buffer **slab,
                       clf_error **error) {
    pthread_mutex_lock(&pool->lock);
    bool fits = bytes <= available(pool) && pool->slab_bytes + bytes <= slab_room(pool);
    clf_buffer *buffer = fits ? take_spare(pool, bytes, bytes) : NULL;
    buffer = fits && !buffer ? new_buffer(pool, bytes, error) : buffer;
    if (buffer) {
        pool->slab_bytes += bytes;
        pool->slab_count++;
        buffer->owner = owner;
        join_ring(pool, buffer);
    }
    pthread_mutex_unlock(&pool->lock);
    *slab = buffer;
    return !fits || buffer;
}

/* A large slab goes back to the driver, for the sake of other programs. */
void clf_pool_free_slab(clf_pool *pool, clf_buffer *slab) {
    if (!slab)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->slab_bytes -= slab->bytes;
    pool->slab_count--;
    leave_ring(slab);
    if (slab->bytes <= SPARE_SLAB_BYTES)
        add_spare(pool, slab);
    else
        free_buffer(slab);
    pthread_cond_broadcast(&pool->returned);
    pthread_mutex_unlock(&pool->lock);
}

/* This is the clock algorithm: a slab that was used is passed over once, so the ring is walked at
 * most twice. */
void *clf_pool_claim_idle(clf_pool *pool, clf_owner_test *claim) {
    void *owner = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t left = 2 * pool->slab_count; !owner && left; left--) {
        clf_buffer *slab = pool->slabs.next;
        leave_ring(slab);
        join_ring(pool, slab);
        if (!atomic_exchange(&slab->was_used, false) && claim(slab->owner, pool->device))
            owner = slab->owner;
    }
    pthread_mutex_unlock(&pool->lock);
    return owner;
}
