/* A set of bytes that regions are added to and taken from: which of an array's bytes are current on
 * a device, for one. A column of any height takes as little room and time as one run does. */
#ifndef CLF_PLAN_REGION_SET_H
#define CLF_PLAN_REGION_SET_H

#include "plan/region.h"
#include "plan/stripes.h"

/* All zeros is the empty set. */
typedef struct {
    clf_stripes *list; /* Trimmed and ascending. Their spans do not overlap. */
    size_t count, capacity;
} clf_region_set;

/* These return false if memory runs out, and may then have done only some of the region's boxes. */
bool clf_region_set_add(clf_region_set *set, const clf_region *region);
bool clf_region_set_remove(clf_region_set *set, const clf_region *region);

void clf_region_set_clear(clf_region_set *set);

/* A walk over those bytes of a region that are in a set, or those that are not. Only the first two
 * fields are to be given. */
typedef struct {
    const clf_region *region;
    bool in_set;
    unsigned box;
    size_t at;
} clf_region_walk;

/* Finds the walk's next bytes, as a box of one level at most. Returns false at its end. The set may
 * change between calls. */
bool clf_region_set_next(const clf_region_set *set, clf_region_walk *walk, clf_byte_box *found);

/* Whether any of the region's bytes are in the set, and how many. */
bool clf_region_set_overlaps(const clf_region_set *set, const clf_region *region);
size_t clf_region_set_count(const clf_region_set *set, const clf_region *region);

#endif
