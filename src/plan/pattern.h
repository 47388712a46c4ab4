/* What the work-items of a user's kernel touch of one argument, as its declaration says. */
#ifndef CLF_PLAN_PATTERN_H
#define CLF_PLAN_PATTERN_H

#include "plan/range.h"

/* Sizes are in bytes, and halos in strides. */
typedef struct {
    size_t bytes;  /* Of the array, or of one of its planes. */
    size_t stride; /* At most `bytes`. With 0, every work-item touches all of it. */
    size_t offset; /* Less than `bytes`. */
    size_t items;  /* Along the cut, to one stride: 1, or a work-group's. */
    size_t before, after;
    bool reads_only;
} clf_pattern;

/* The bytes that work-items `[a, b)` along the cut touch. Both are multiples of `items`. */
clf_range clf_pattern_range(const clf_pattern *pattern, clf_range items);

#endif
