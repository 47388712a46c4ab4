/* Half-open intervals, of steps or of bytes, and regions made of a few of them. */
#ifndef CLF_PLAN_RANGE_H
#define CLF_PLAN_RANGE_H

#include "base/sizes.h"

#include <stdbool.h>

typedef struct {
    size_t begin, end;
} clf_range;

static inline size_t clf_range_size(clf_range range) {
    return clf_less(range.end, range.begin);
}

static inline clf_range clf_range_common(clf_range a, clf_range b) {
    return (clf_range){clf_max(a.begin, b.begin), clf_min(a.end, b.end)};
}

static inline bool clf_range_overlaps(clf_range a, clf_range b) {
    return clf_range_size(clf_range_common(a, b)) > 0;
}

static inline bool clf_range_covers(clf_range outer, clf_range inner) {
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

/* The smallest range that covers both. */
static inline clf_range clf_range_hull(clf_range a, clf_range b) {
    return (clf_range){clf_min(a.begin, b.begin), clf_max(a.end, b.end)};
}

/* A window that wraps needs its own rows, and the far edge of the plane at each of its ends. */
#define CLF_MAX_PIECES 3

/* Ascending ranges, with gaps between them. */
typedef struct {
    unsigned count;
    clf_range pieces[CLF_MAX_PIECES];
} clf_region;

static inline size_t clf_region_size(const clf_region *region) {
    size_t size = 0;
    for (unsigned i = 0; i < region->count; i++)
        size += clf_range_size(region->pieces[i]);
    return size;
}

/* The region must not be empty. */
static inline clf_range clf_region_hull(const clf_region *region) {
    return clf_range_hull(region->pieces[0], region->pieces[region->count - 1]);
}

/* Makes it one piece, which covers `range` too. */
static inline void clf_region_widen(clf_region *region, clf_range range) {
    *region =
        (clf_region){1, {region->count ? clf_range_hull(clf_region_hull(region), range) : range}};
}

/* The region with each bound multiplied by `scale` and then moved by `offset`. */
static inline clf_region clf_region_map(clf_region region, size_t scale, size_t offset) {
    for (unsigned i = 0; i < region.count; i++) {
        clf_range piece = region.pieces[i];
        region.pieces[i] = (clf_range){piece.begin * scale + offset, piece.end * scale + offset};
    }
    return region;
}

#endif
