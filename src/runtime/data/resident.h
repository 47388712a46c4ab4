/* Keeping a resident array's slabs and its host memory in step. Data goes from one device to
 * another through the host, since they share no context.
 *
 * The order of jobs ensures that nothing else writes a region while these work on it. They add the
 * bytes that they copy to `traffic`, unless that is NULL. */
#ifndef CLF_RUNTIME_DATA_RESIDENT_H
#define CLF_RUNTIME_DATA_RESIDENT_H

#include "runtime/data/storage.h"

/* What a job has copied to and from one device. */
typedef struct {
    atomic_size_t in, out;
} clf_traffic;

/* The bytes of the region that a device's slab lacks, and those that it alone has. */
size_t clf_resident_missing(clf_storage *storage, unsigned device, const clf_region *region);
size_t clf_resident_only_on(clf_storage *storage, unsigned device, const clf_region *region);

/* Brings to the host what the device alone has of the region. The caller has claimed the device. */
bool clf_resident_write_back(clf_storage *storage, clf_device *device, const clf_region *region,
                             clf_traffic *traffic, clf_error **error);

/* Likewise, for a caller that has no claim on the device. */
bool clf_resident_fetch_from(clf_storage *storage, unsigned device, const clf_region *region,
                             clf_traffic *traffic, clf_error **error);

/* Brings the region to the host from every device, if the storage is resident. */
bool clf_resident_fetch(clf_storage *storage, const clf_region *region, clf_error **error);

/* Likewise, for the caller to write to. It fails on lost data only the first time that the loss is
 * reported. */
bool clf_resident_reclaim(clf_storage *storage, const clf_region *region, clf_error **error);

/* Uploads what the slab of the lane's device lacks of the region, which must have been fetched. The
 * caller has claimed the device. */
bool clf_resident_fill(clf_storage *storage, clf_lane *lane, const clf_region *region,
                       clf_traffic *traffic, clf_error **error);

/* Records that the region has been written in the slab of `holder`, or on the host if that is NULL.
 */
bool clf_resident_written(clf_storage *storage, const clf_region *region, const clf_device *holder,
                          clf_error **error);

/* Records that the host has the same bytes of the region as the device's slab. */
bool clf_resident_mirrored(clf_storage *storage, unsigned device, const clf_region *region,
                           clf_error **error);

/* Counts the region as valid in the slab while an express job is still writing it, so that the jobs
 * behind it on its lane upload nothing. The region must later be recorded as written, or
 * discarded. */
bool clf_resident_promise(clf_storage *storage, unsigned device, const clf_region *region,
                          clf_error **error);

/* Forgets what the device's slab has of the region. Returns false if the slab had the only copy of
 * some of it. `reports` says that a job will report that loss. */
bool clf_resident_discard(clf_storage *storage, const clf_device *device, const clf_region *region,
                          bool reports);

/* Adds to a device's error that it has cost the only copy of some data. */
void clf_resident_explain_loss(clf_error **error);

/* Get and set each device's part of the array, and the regret, which plan/resident_shares.h
 * defines. The first returns false, and sets nothing, if the array has never been divided. */
bool clf_resident_division(clf_storage *storage, double *weights, double *regret);
void clf_resident_divide(clf_storage *storage, const double *weights, double regret);

#endif
