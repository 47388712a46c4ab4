/* A set of bytes that regions are added to and taken from: which of an array's bytes are current on
 * a device, for one. Columns of any height take as little room and time as runs do, unless they
 * cross columns of another pitch. */
#ifndef CLF_PLAN_REGION_SET_H
#define CLF_PLAN_REGION_SET_H

#include "plan/range_set.h"
#include "plan/region.h"
#include "plan/stripes.h"

/* All zeros is the empty set. No byte is in it twice. */
typedef struct {
    clf_range_set runs;
    clf_stripes *columns; /* They have gaps, and are in no order. */
    size_t column_count, capacity;
} clf_region_set;

static inline bool clf_region_set_is_empty(const clf_region_set *set) {
    return !set->runs.count && !set->column_count;
}

/* These return false if memory runs out, and may then have done only some of the region's boxes. */
bool clf_region_set_add(clf_region_set *set, const clf_region *region);
bool clf_region_set_remove(clf_region_set *set, const clf_region *region);

void clf_region_set_clear(clf_region_set *set);

/* How many of the region's bytes are in the set. */
size_t clf_region_set_count(const clf_region_set *set, const clf_region *region);

/* Fills `found`, which starts empty, with the region's bytes that are in the set, or with those
 * that are not. Returns false if memory runs out. */
bool clf_region_set_select(const clf_region_set *set, const clf_region *region, bool in_set,
                           clf_region_set *found);

/* Takes a box of one level at most out of the set, which can then only be taken from or cleared.
 * Returns false if it is empty. */
bool clf_region_set_take(clf_region_set *set, clf_byte_box *box);

#endif
