/* Making room on a device for the slabs of resident arrays, by evicting those of others. */
#ifndef CLF_RUNTIME_DATA_SLABS_H
#define CLF_RUNTIME_DATA_SLABS_H

#include "runtime/data/resident.h"

/* Whether the device's slab covers `range`. If so, that counts as a use of it. */
bool clf_slab_covers(clf_storage *storage, clf_device *device, clf_range range);

/* Makes or grows the slab to cover `range`. Having no room is not an error: it leaves `*kept`
 * false. The caller holds the storage. */
bool clf_slab_reserve(clf_storage *storage, clf_device *device, clf_range range, bool *kept,
                      clf_traffic *traffic, clf_error **error);

/* Writes back and frees slabs until they take at most `bytes`, if that can be done. It takes those
 * not used of late first, and none whose storage is held. */
void clf_slabs_shed(clf_device *device, size_t bytes, clf_traffic *traffic);

#endif
