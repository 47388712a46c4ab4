/* The arithmetic of touches. */
#ifndef CLF_ANALYSIS_TOUCHES_H
#define CLF_ANALYSIS_TOUCHES_H

#include "analysis/footprint.h"

static inline int64_t clf_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t clf_most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clf_byte_span_size(clf_byte_span span) {
    return clf_most(span.end - span.begin, 0);
}

static inline clf_byte_span clf_byte_span_common(clf_byte_span a, clf_byte_span b) {
    return (clf_byte_span){clf_most(a.begin, b.begin), clf_least(a.end, b.end)};
}

/* An empty span counts for nothing. */
static inline clf_byte_span clf_byte_span_hull(clf_byte_span a, clf_byte_span b) {
    if (!clf_byte_span_size(a) || !clf_byte_span_size(b))
        return clf_byte_span_size(a) ? a : b;
    return (clf_byte_span){clf_least(a.begin, b.begin), clf_most(a.end, b.end)};
}

/* The hull of the span, moved by `u * slope` for each of the units. */
static inline clf_byte_span clf_byte_span_sweep(clf_byte_span span, int64_t slope,
                                                clf_range units) {
    if (!clf_range_size(units))
        return (clf_byte_span){0, 0};
    int64_t first = slope * (int64_t)units.begin, last = slope * (int64_t)(units.end - 1);
    return (clf_byte_span){span.begin + clf_least(first, last), span.end + clf_most(first, last)};
}

/* From 0 up to the modulus, which must be positive. */
static inline int64_t clf_modulo(int64_t number, int64_t modulus) {
    return number % modulus + (number % modulus < 0 ? modulus : 0);
}

/* The hull of what those units touch. */
static inline clf_byte_span clf_touch_span(const clf_touch *touch, clf_range units) {
    return clf_byte_span_common(
        clf_byte_span_sweep(touch->span, touch->slope, clf_range_common(units, touch->units)),
        touch->hull);
}

static inline bool clf_mergings_equal(clf_merging a, clf_merging b) {
    return a.atomic == b.atomic && a.bytes == b.bytes && a.constant == b.constant;
}

/* Makes one of touches that are alike and lie side by side, and returns how many are left. */
size_t clf_touches_coalesce(clf_touch *touches, size_t count);

#endif
