#include "runtime/data/resident.h"

#include "base/error.h"
#include "device/bulk.h"
#include "device/wraps.h"

static size_t bytes_in(clf_storage *storage, const clf_region_set *set, const clf_region *region) {
    pthread_mutex_lock(&storage->lock);
    size_t bytes = clf_region_set_count(set, region);
    pthread_mutex_unlock(&storage->lock);
    return bytes;
}

typedef bool set_edit(clf_region_set *set, const clf_region *region);

static bool change(clf_storage *storage, set_edit *edit, clf_region_set *set,
                   const clf_region *region, clf_error **error) {
    pthread_mutex_lock(&storage->lock);
    bool ok = edit(set, region);
    pthread_mutex_unlock(&storage->lock);
    return clf_allocated(ok ? set : NULL, error);
}

/* Returns the flag's earlier value. */
static bool set_failed(clf_storage *storage, clf_slab *slab, bool has_failed) {
    pthread_mutex_lock(&storage->lock);
    bool before = slab->has_failed;
    slab->has_failed = has_failed;
    pthread_mutex_unlock(&storage->lock);
    return before;
}

/* Copies a box between the host and the lane's slab, and waits. A device that shares the host's
 * memory has only small slabs, and mapping those would take twice as long as the driver's transfer.
 */
static bool transfer(clf_storage *storage, clf_lane *lane, clf_byte_box box, bool uploads,
                     clf_error **error) {
    const clf_slab *slab = &storage->slabs[lane->device->index];
    clf_host_span span = clf_storage_span(storage, box);
    clf_wrap *reservation =
        lane->device->traits.shares_memory && !clf_box_has_gaps(&box)
            ? clf_wrap_take(lane->device, clf_span_data(&span), clf_box_size(&box), CLF_WRAP_NONE)
            : NULL;
    span.may_be_wrapped = !reservation;
    box.offset -= slab->extent.begin;
    bool ok = clf_transfer_in_bulk(lane, span, slab->buffer->memory, &box, uploads, error);
    clf_wrap_release(reservation);
    return ok;
}

static bool clear(clf_lane *lane, const clf_slab *slab, clf_byte_box box, clf_error **error) {
    box.offset -= slab->extent.begin;
    bool ok = clf_zero_on_device(lane, slab->buffer->memory, &box, error);
    return clf_lane_finish(lane, error) && ok;
}

/* Uploads what the slab lacks of a region, or downloads what it alone has, and records that. */
static bool transfer_region(clf_storage *storage, clf_lane *lane, const clf_region *region,
                            bool uploads, clf_traffic *traffic, clf_error **error) {
    clf_slab *slab = &storage->slabs[lane->device->index];
    clf_region_set *set = uploads ? &slab->valid : &slab->dirty, due = {0};
    pthread_mutex_lock(&storage->lock);
    bool ok = clf_region_set_select(set, region, !uploads, &due),
         clears = uploads && storage->is_blank;
    pthread_mutex_unlock(&storage->lock);
    bool has_any = !clf_region_set_is_empty(&due);
    ok = clf_allocated(ok ? set : NULL, error) && (!has_any || clf_lane_open(lane, error));
    for (clf_byte_box box; ok && clf_region_set_take(&due, &box);) {
        ok = clears ? clear(lane, slab, box, error) : transfer(storage, lane, box, uploads, error);
        if (traffic && !clears)
            *(uploads ? &traffic->in : &traffic->out) += clf_box_size(&box);
    }
    clf_region_set_clear(&due);
    return ok && (!has_any || change(storage, uploads ? clf_region_set_add : clf_region_set_remove,
                                     set, region, error));
}

bool clf_resident_write_back(clf_storage *storage, clf_device *device, const clf_region *region,
                             clf_traffic *traffic, clf_error **error) {
    CLF_ASSERT_HELD(&device->exclusive);
    bool ok = transfer_region(storage, &device->slab_lane, region, false, traffic, error);
    if (!ok)
        clf_resident_explain_loss(error);
    return ok;
}

static bool write_back(clf_storage *storage, clf_device *device, const clf_region *region,
                       clf_traffic *traffic, clf_error **error) {
    clf_device_claim(device, false);
    bool ok = clf_resident_write_back(storage, device, region, traffic, error);
    clf_device_yield(device, false);
    return ok;
}

size_t clf_resident_missing(clf_storage *storage, unsigned device, const clf_region *region) {
    return clf_region_size(region) - bytes_in(storage, &storage->slabs[device].valid, region);
}

size_t clf_resident_only_on(clf_storage *storage, unsigned device, const clf_region *region) {
    return bytes_in(storage, &storage->slabs[device].dirty, region);
}

bool clf_resident_promise(clf_storage *storage, unsigned device, const clf_region *region,
                          clf_error **error) {
    return change(storage, clf_region_set_add, &storage->slabs[device].valid, region, error);
}

bool clf_resident_fetch_from(clf_storage *storage, unsigned device, const clf_region *region,
                             clf_traffic *traffic, clf_error **error) {
    /* Looking first avoids waiting for a kernel on a device that has nothing to give. */
    if (!clf_resident_only_on(storage, device, region))
        return true;
    bool ok = write_back(storage, &storage->fleet->devices[device], region, traffic, error);
    set_failed(storage, &storage->slabs[device], !ok);
    return ok;
}

bool clf_resident_fetch(clf_storage *storage, const clf_region *region, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && storage->slabs && i < storage->fleet->device_count; i++)
        ok = clf_resident_fetch_from(storage, i, region, NULL, error);
    return ok;
}

bool clf_resident_reclaim(clf_storage *storage, const clf_region *region, clf_error **error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < storage->fleet->device_count; i++) {
        if (!clf_resident_only_on(storage, i, region))
            continue;
        clf_error *cause = NULL;
        bool lost = !write_back(storage, &storage->fleet->devices[i], region, NULL, &cause);
        ok = set_failed(storage, &storage->slabs[i], lost) || !lost;
        if (!ok)
            clf_error_share(error, cause);
        clf_error_release(cause);
    }
    return ok;
}

bool clf_resident_fill(clf_storage *storage, clf_lane *lane, const clf_region *region,
                       clf_traffic *traffic, clf_error **error) {
    CLF_ASSERT_HELD(&lane->device->exclusive);
    return transfer_region(storage, lane, region, true, traffic, error);
}

bool clf_resident_written(clf_storage *storage, const clf_region *region, const clf_device *holder,
                          clf_error **error) {
    bool ok = true;
    pthread_mutex_lock(&storage->lock);
    storage->is_blank = false;
    for (unsigned i = 0; ok && i < storage->fleet->device_count; i++) {
        clf_slab *slab = &storage->slabs[i];
        set_edit *edit = holder && holder->index == i ? clf_region_set_add : clf_region_set_remove;
        ok = edit(&slab->valid, region) && edit(&slab->dirty, region);
    }
    pthread_mutex_unlock(&storage->lock);
    return clf_allocated(ok ? storage : NULL, error);
}

bool clf_resident_mirrored(clf_storage *storage, unsigned device, const clf_region *region,
                           clf_error **error) {
    return change(storage, clf_region_set_remove, &storage->slabs[device].dirty, region, error);
}

bool clf_resident_discard(clf_storage *storage, const clf_device *device, const clf_region *region,
                          bool reports) {
    clf_slab *slab = &storage->slabs[device->index];
    bool has_copy = !clf_resident_only_on(storage, device->index, region);
    if (!has_copy && reports)
        set_failed(storage, slab, true);
    return change(storage, clf_region_set_remove, &slab->valid, region, NULL) &&
           change(storage, clf_region_set_remove, &slab->dirty, region, NULL) && has_copy;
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
