/* Half-open intervals, of steps, rows or bytes. */
#ifndef CLF_PLAN_RANGE_H
#define CLF_PLAN_RANGE_H

#include "base/sizes.h"

#include <stdbool.h>
#include <stdint.h>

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

#endif
