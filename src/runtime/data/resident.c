#include "runtime/data/resident.h"

#include "base/error.h"
#include "device/wraps.h"

static clf_range first_dirty(clf_storage *storage, const clf_slab *slab, clf_range within) {
    pthread_mutex_lock(&storage->lock);
    clf_range range = clf_range_set_first(&slab->dirty, within);
    pthread_mutex_unlock(&storage->lock);
    return range;
}

static clf_range first_missing(clf_storage *storage, const clf_slab *slab, clf_range within) {
    pthread_mutex_lock(&storage->lock);
    clf_range range = clf_range_set_first_gap(&slab->valid, within);
    pthread_mutex_unlock(&storage->lock);
    return range;
}

static bool change(clf_storage *storage, bool (*edit)(clf_range_set *, clf_range),
                   clf_range_set *set, clf_range range, clf_error **error) {
    pthread_mutex_lock(&storage->lock);
    bool ok = edit(set, range);
    pthread_mutex_unlock(&storage->lock);
    return clf_allocated(ok ? set : NULL, error);
}

/* Returns what it was before. */
static bool set_failed(clf_storage *storage, clf_slab *slab, bool has_failed) {
    pthread_mutex_lock(&storage->lock);
    bool before = slab->has_failed;
    slab->has_failed = has_failed;
    pthread_mutex_unlock(&storage->lock);
    return before;
}

/* Copies a range between the host and the lane's slab, and waits. A device that shares the host's
 * memory has only small slabs, and mapping those would take twice as long as the driver's transfer.
 */
static bool transfer(clf_storage *storage, clf_lane *lane, clf_range range, bool uploads,
                     clf_error **error) {
    const clf_slab *slab = &storage->slabs[lane->device->index];
    clf_host_span span = clf_storage_span(storage, range);
    size_t offset = range.begin - slab->extent.begin;
    clf_wrap *reservation = lane->device->traits.shares_memory
                                ? clf_wrap_take(lane->device, span.data, span.bytes, CLF_WRAP_NONE)
                                : NULL;
    span.may_be_wrapped = !reservation;
    bool ok = uploads ? clf_upload(lane, span, slab->buffer->memory, offset, error)
                      : clf_download(lane, slab->buffer->memory, offset, span, error);
    ok &= clf_lane_finish(lane, error);
    clf_wrap_release(reservation);
    return ok;
}

bool clf_resident_write_back(clf_storage *storage, clf_device *device, clf_range within,
                             clf_traffic *traffic, clf_error **error) {
    CLF_ASSERT_HELD(&device->exclusive);
    clf_slab *slab = &storage->slabs[device->index];
    clf_lane *lane = &device->slab_lane;
    bool ok = true;
    for (clf_range range; ok && clf_range_size(range = first_dirty(storage, slab, within));) {
        ok = clf_lane_open(lane, error) && transfer(storage, lane, range, false, error) &&
             change(storage, clf_range_set_remove, &slab->dirty, range, error);
        if (traffic)
            traffic->out += clf_range_size(range);
    }
    if (!ok)
        clf_resident_explain_loss(error);
    return ok;
}

static bool write_back(clf_storage *storage, clf_device *device, clf_range within,
                       clf_traffic *traffic, clf_error **error) {
    clf_device_claim(device, false);
    bool ok = clf_resident_write_back(storage, device, within, traffic, error);
    clf_device_yield(device, false);
    return ok;
}

static size_t bytes_in(clf_storage *storage, const clf_range_set *set, clf_range within) {
    size_t bytes = 0;
    pthread_mutex_lock(&storage->lock);
    for (clf_range found; clf_range_size(found = clf_range_set_first(set, within));
         within.begin = found.end)
        bytes += clf_range_size(found);
    pthread_mutex_unlock(&storage->lock);
    return bytes;
}

size_t clf_resident_missing(clf_storage *storage, unsigned device, clf_range range) {
    return clf_range_size(range) - bytes_in(storage, &storage->slabs[device].valid, range);
}

size_t clf_resident_only_on(clf_storage *storage, unsigned device, clf_range range) {
    return bytes_in(storage, &storage->slabs[device].dirty, range);
}

bool clf_resident_promise(clf_storage *storage, unsigned device, clf_range range,
                          clf_error **error) {
    return change(storage, clf_range_set_add, &storage->slabs[device].valid, range, error);
}

bool clf_resident_fetch_from(clf_storage *storage, unsigned device, clf_range range,
                             clf_traffic *traffic, clf_error **error) {
    /* Looking first avoids waiting for a kernel on a device that has nothing to give. */
    if (!clf_range_size(first_dirty(storage, &storage->slabs[device], range)))
        return true;
    bool ok = write_back(storage, &storage->fleet->devices[device], range, traffic, error);
    set_failed(storage, &storage->slabs[device], !ok);
    return ok;
}

bool clf_resident_fetch(clf_storage *storage, clf_range range, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && storage->slabs && i < storage->fleet->device_count; i++)
        ok = clf_resident_fetch_from(storage, i, range, NULL, error);
    return ok;
}

bool clf_resident_reclaim(clf_storage *storage, clf_range range, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < storage->fleet->device_count; i++) {
        if (!clf_range_size(first_dirty(storage, &storage->slabs[i], range)))
            continue;
        clf_error *cause = NULL;
        bool lost = !write_back(storage, &storage->fleet->devices[i], range, NULL, &cause);
        ok = set_failed(storage, &storage->slabs[i], lost) || !lost;
        if (!ok)
            clf_error_share(error, cause);
        clf_error_release(cause);
    }
    return ok;
}

bool clf_resident_fill(clf_storage *storage, clf_lane *lane, clf_range range, clf_traffic *traffic,
                       clf_error **error) {
    CLF_ASSERT_HELD(&lane->device->exclusive);
    clf_slab *slab = &storage->slabs[lane->device->index];
    bool ok = true;
    for (clf_range gap; ok && clf_range_size(gap = first_missing(storage, slab, range));) {
        ok = transfer(storage, lane, gap, true, error) &&
             change(storage, clf_range_set_add, &slab->valid, gap, error);
        traffic->in += clf_range_size(gap);
    }
    return ok;
}

bool clf_resident_written(clf_storage *storage, clf_range range, const clf_device *holder,
                          clf_error **error) {
    bool ok = true;
    pthread_mutex_lock(&storage->lock);
    for (unsigned i = 0; ok && i < storage->fleet->device_count; i++) {
        clf_slab *slab = &storage->slabs[i];
        bool (*edit)(clf_range_set *, clf_range) =
            holder && holder->index == i ? clf_range_set_add : clf_range_set_remove;
        ok = edit(&slab->valid, range) && edit(&slab->dirty, range);
    }
    pthread_mutex_unlock(&storage->lock);
    return clf_allocated(ok ? storage : NULL, error);
}

bool clf_resident_discard(clf_storage *storage, const clf_device *device, clf_range range,
                          bool reports) {
    clf_slab *slab = &storage->slabs[device->index];
    bool has_copy = !clf_range_size(first_dirty(storage, slab, range));
    if (!has_copy && reports)
        set_failed(storage, slab, true);
    return change(storage, clf_range_set_remove, &slab->valid, range, NULL) &&
           change(storage, clf_range_set_remove, &slab->dirty, range, NULL) && has_copy;
}

void clf_resident_explain_loss(clf_error **error) {
    clf_error *cause = error ? *error : NULL;
    if (!cause)
        return;
    *error = NULL;
    clf_error_set(error, CLF_ERROR_DEVICE, clf_error_device(cause), NULL,
                  "%s; it had the only copy of part of a resident array", clf_error_message(cause));
    clf_error_release(cause);
}

bool clf_resident_division(clf_storage *storage, double *weights, double *regret) {
    pthread_mutex_lock(&storage->lock);
    bool is_divided = storage->is_divided;
    for (unsigned i = 0; is_divided && i < storage->fleet->device_count; i++)
        weights[i] = storage->slabs[i].weight;
    *regret = is_divided ? storage->regret : *regret;
    pthread_mutex_unlock(&storage->lock);
    return is_divided;
}

void clf_resident_divide(clf_storage *storage, const double *weights, double regret) {
    pthread_mutex_lock(&storage->lock);
    for (unsigned i = 0; i < storage->fleet->device_count; i++)
        storage->slabs[i].weight = weights[i];
    storage->regret = regret;
    storage->is_divided = true;
    pthread_mutex_unlock(&storage->lock);
}
