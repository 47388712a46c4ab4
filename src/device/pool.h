/* A device's memory: buffers that tiles borrow, and slabs that resident arrays keep. Together they
 * stay within the limit. */
#ifndef CLF_DEVICE_POOL_H
#define CLF_DEVICE_POOL_H

#include "device/opencl.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct clf_buffer {
    struct clf_buffer *next;
    cl_mem memory;
    size_t bytes;

    /* Of a slab. */
    struct clf_buffer *previous;
    void *owner;
    atomic_bool was_used; /* Its owner sets this. */

    /* Of a shared buffer. */
    const void *key;
    unsigned users;
    /* These start as zeros, and are its users' to set. */
    atomic_bool filled;
    atomic_size_t claimed, sent; /* Bytes, while several fill it together. */
} clf_buffer;

/* All who give one key get one buffer. It keeps its contents between loans, until clf_pool_forget
 * or until its memory is needed. So jobs that share buffers can never wait on each other's. */
typedef struct {
    size_t bytes;
    bool is_exact;   /* The buffer must be no larger, as when it is bound as __constant. */
    const void *key; /* Or NULL. */
} clf_loan;

typedef struct {
    const clf_device *device;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t returned;
    clf_buffer *spares; /* The most recently returned first. */
    clf_buffer *shared;
    clf_buffer slabs; /* The head of a ring. */
    size_t limit;
    size_t demanded; /* By jobs whose smallest tiles are larger than the usual reserve. */
    size_t lent_bytes, slab_bytes, slab_count;
} clf_pool;

void clf_pool_init(clf_pool *pool, const clf_device *device);
void clf_pool_destroy(clf_pool *pool);

/* 0 sets the default. */
void clf_pool_limit(clf_pool *pool, size_t bytes);

/* What slabs never take from tiles, of a limit. */
size_t clf_pool_reserve(const clf_pool *pool, size_t limit);

/* That reserve, and all the memory that slabs have not taken. */
void clf_pool_room(clf_pool *pool, size_t *reserved, size_t *left);

/* Lends a buffer for each of `count` loans, or NULL for one of 0 bytes. It waits until it can lend
 * them all at once, so that two tiles never hold what the other lacks. */
bool clf_pool_borrow(clf_pool *pool, const clf_loan *loans, unsigned count, clf_buffer **buffers,
                     clf_error **error);

/* Likewise, but returns false in place of waiting, and on any failure. */
bool clf_pool_try_borrow(clf_pool *pool, const clf_loan *loans, unsigned count,
                         clf_buffer **buffers);

void clf_pool_return(clf_pool *pool, clf_buffer **buffers, unsigned count);

/* Frees every buffer that is neither on loan nor a slab. */
void clf_pool_trim(clf_pool *pool);

/* Makes the buffer with that key, which nobody has on loan, an ordinary spare. */
void clf_pool_forget(clf_pool *pool, const void *key);

/* These set `bytes` aside, so that new slabs can't take them, and give them back. The first returns
 * false, and does nothing, if slabs already leave less. */
bool clf_pool_demand(clf_pool *pool, size_t bytes);
void clf_pool_waive(clf_pool *pool, size_t bytes);

/* The limit, and the most of it that slabs may take together. */
size_t clf_pool_total(clf_pool *pool);
size_t clf_pool_slab_room(clf_pool *pool);

/* Whether slabs take more than `bytes`, and evicting those of idle owners would mend that. */
typedef bool clf_owner_test(void *owner, const clf_device *device);
bool clf_pool_can_shed(clf_pool *pool, size_t bytes, clf_owner_test *is_idle);

/* Sets `*slab` to a buffer to keep, or to NULL if there is no room, which is not an error. */
bool clf_pool_new_slab(clf_pool *pool, size_t bytes, void *owner, clf_buffer **slab,
                       clf_error **error);
void clf_pool_free_slab(clf_pool *pool, clf_buffer *slab);

/* Offers the slabs' owners to `claim`, those not used of late first, and returns the one that it
 * accepts, or NULL. The pool is locked meanwhile. */
void *clf_pool_claim_idle(clf_pool *pool, clf_owner_test *claim);

#endif
