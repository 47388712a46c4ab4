#include "runtime/data/slabs.h"

/* An array below this fraction (1/16) of the room for slabs gets a slab for all of it, so that jobs
 * on its bands never wait for the slab to grow. */
#define SMALL_PART 16

/* A slab starts at a multiple of this in its array. So an offset in the array that is aligned for a
 * kernel, or for a sub-buffer, is so in the slab too. */
#define SLAB_ALIGNMENT 4096

static void replace(clf_storage *storage, clf_device *device, clf_buffer *buffer,
                    clf_range extent) {
    clf_slab *slab = &storage->slabs[device->index];
    pthread_mutex_lock(&storage->lock);
    clf_buffer *old = slab->buffer;
    slab->buffer = buffer;
    slab->extent = extent;
    if (!buffer)
        clf_region_set_clear(&slab->valid);
    pthread_mutex_unlock(&storage->lock);
    clf_pool_free_slab(&device->pool, old);
}

static bool may_go(const clf_storage *storage, const clf_device *device) {
    CLF_ASSERT_HELD(&storage->lock);
    return !storage->holds && !storage->is_evicting && !storage->slabs[device->index].has_failed;
}

static bool is_idle(void *owner, const clf_device *device) {
    clf_storage *storage = owner;
    pthread_mutex_lock(&storage->lock);
    bool is_free = may_go(storage, device);
    pthread_mutex_unlock(&storage->lock);
    return is_free;
}

static bool claim_victim(void *owner, const clf_device *device) {
    clf_storage *storage = owner;
    pthread_mutex_lock(&storage->lock);
    bool is_free = may_go(storage, device);
    storage->is_evicting |= is_free;
    pthread_mutex_unlock(&storage->lock);
    return is_free;
}

/* A slab that can't be written back stays, and whoever needs its data learns why. */
static bool evict(clf_device *device, clf_traffic *traffic) {
    clf_storage *storage = clf_pool_claim_idle(&device->pool, claim_victim);
    if (!storage)
        return false;
    clf_region all = clf_region_of((clf_range){0, storage->bytes});
    bool ok = clf_resident_write_back(storage, device, &all, traffic, NULL);
    if (ok)
        replace(storage, device, NULL, (clf_range){0, 0});
    pthread_mutex_lock(&storage->lock);
    storage->is_evicting = false;
    pthread_cond_broadcast(&storage->evicted);
    pthread_mutex_unlock(&storage->lock);
    return ok;
}

static void shed(clf_device *device, size_t bytes, clf_traffic *traffic) {
    while (clf_pool_can_shed(&device->pool, bytes, is_idle) && evict(device, traffic))
        continue;
}

void clf_slabs_shed(clf_device *device, size_t bytes, clf_traffic *traffic) {
    if (!clf_pool_can_shed(&device->pool, bytes, is_idle))
        return;
    clf_device_claim(device, false);
    shed(device, bytes, traffic);
    clf_device_yield(device, false);
}

static clf_range extent_for(const clf_storage *storage, clf_device *device, clf_range range) {
    const clf_slab *slab = &storage->slabs[device->index];
    size_t small = clf_pool_slab_room(&device->pool) / SMALL_PART;
    if (storage->bytes <= clf_min(small, device->traits.max_buffer))
        return (clf_range){0, storage->bytes};
    range.begin -= range.begin % SLAB_ALIGNMENT;
    return slab->buffer ? clf_range_hull(slab->extent, range) : range;
}

static bool grow(clf_storage *storage, clf_device *device, clf_range range, clf_traffic *traffic,
                 clf_error **error) {
    const clf_slab *slab = &storage->slabs[device->index];
    clf_range extent = extent_for(storage, device, range);
    size_t bytes = clf_range_size(extent), room = clf_pool_slab_room(&device->pool);
    if (bytes > clf_min(room, device->traits.max_buffer))
        return true;
    shed(device, room - bytes, traffic);
    clf_lane *lane = &device->slab_lane;
    clf_buffer *grown = NULL;
    bool ok = clf_lane_open(lane, error) &&
              clf_pool_new_slab(&device->pool, bytes, storage, &grown, error);
    if (!grown)
        return ok;
    ok = !slab->buffer ||
         clf_copy_on_device(lane, slab->buffer->memory, (clf_range){0, slab->buffer->bytes},
                            grown->memory, slab->extent.begin - extent.begin, error);
    ok &= clf_lane_finish(lane, error);
    if (ok)
        replace(storage, device, grown, extent);
    else
        clf_pool_free_slab(&device->pool, grown);
    return ok;
}

bool clf_slab_covers(clf_storage *storage, clf_device *device, clf_range range) {
    clf_slab *slab = &storage->slabs[device->index];
    pthread_mutex_lock(&storage->lock);
    bool covers = clf_range_covers(slab->extent, range);
    if (covers)
        slab->buffer->was_used = true;
    pthread_mutex_unlock(&storage->lock);
    return covers;
}

/* Express jobs can be at work only on a slab that exists, so making one need not wait for them. */
bool clf_slab_reserve(clf_storage *storage, clf_device *device, clf_range range, bool *kept,
                      clf_traffic *traffic, clf_error **error) {
    const clf_slab *slab = &storage->slabs[device->index];
    bool ok = true, is_done = clf_slab_covers(storage, device, range);
    for (bool alone = false; !is_done; alone = true) {
        clf_device_claim(device, alone);
        is_done = clf_range_covers(slab->extent, range);
        if (!is_done && (alone || !slab->buffer)) {
            ok = grow(storage, device, range, traffic, error);
            is_done = true;
        }
        clf_device_yield(device, alone);
    }
    *kept = clf_slab_covers(storage, device, range);
    return ok;
}
