/* A region is some of an array's bytes: what a tile or a job touches, what a transfer moves, or
 * what is current on a device. */
#ifndef CLF_PLAN_REGION_H
#define CLF_PLAN_REGION_H

#include "plan/box.h"

/* A filter that wraps reads its own rows, and the far edge of the plane at each of their ends. */
#define CLF_MAX_BOXES 3

/* Boxes that share no byte, in the order of their offsets. None is empty. */
typedef struct {
    unsigned count;
    clf_byte_box boxes[CLF_MAX_BOXES];
} clf_region;

static inline clf_region clf_region_of(clf_range range) {
    return (clf_region){clf_range_size(range) > 0, {clf_box_of(range)}};
}

static inline size_t clf_region_size(const clf_region *region) {
    size_t size = 0;
    for (unsigned i = 0; i < region->count; i++)
        size += clf_box_size(&region->boxes[i]);
    return size;
}

/* From its first byte to its last. It is empty if the region is. */
static inline clf_range clf_region_hull(const clf_region *region) {
    clf_range hull = {region->count ? region->boxes[0].offset : 0, 0};
    for (unsigned i = 0; i < region->count; i++)
        hull.end = clf_max(hull.end, clf_box_hull(&region->boxes[i]).end);
    return hull;
}

static inline bool clf_region_has_gaps(const clf_region *region) {
    return clf_region_size(region) < clf_range_size(clf_region_hull(region));
}

/* To move it down, `offset` wraps around. */
static inline void clf_region_move(clf_region *region, size_t offset) {
    for (unsigned i = 0; i < region->count; i++)
        region->boxes[i].offset += offset;
}

/* Turns a region that counts in larger units, such as rows, into one that counts in `unit` times
 * as many. */
void clf_region_scale(clf_region *region, size_t unit);

/* Makes it one box with no gaps, which covers `range` too. */
void clf_region_widen(clf_region *region, clf_range range);

/* Where one of its boxes lies in a copy that has the region's first byte at `start`. In a packed
 * copy the boxes follow each other, and have no gaps. */
clf_byte_box clf_region_locate(const clf_region *region, unsigned box, size_t start,
                               bool is_packed);

/* Whether they share a byte. */
bool clf_region_overlaps(const clf_region *a, const clf_region *b);

/* Whether `outer` has every byte of `inner`. */
bool clf_region_covers(const clf_region *outer, const clf_region *inner);

#endif
