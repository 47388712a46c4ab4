/* The arithmetic of a projection: an accumulator for each pixel's channel, into which the planes
 * of a volume are folded one after another. These do no input or output. */
#ifndef CLI_FILTER_ACCUMULATORS_H
#define CLI_FILTER_ACCUMULATORS_H

#include "filter/step.h"

#include <clfleet/array.h>

/* It starts as zeros. */
typedef struct {
    projection_kind kind;
    clf_type type; /* Of the values that are folded in. Extremes keep it, and sums are f64. */
    size_t depth;
    double scale; /* A power of two, by which each term of a sum is multiplied. */
    void *totals;
    size_t *missing; /* How many values each has left out, or NULL if none can be missing. */
} accumulators;

/* Consecutive accumulators. */
typedef struct {
    size_t first, count;
} accumulator_span;

bool accumulators_init(accumulators *all, projection_kind kind, clf_type type, size_t depth,
                       size_t count, bool can_miss, GError **error);
void accumulators_clear(accumulators *all);

/* Readies them for the first plane of a volume. */
void accumulators_reset(accumulators *all, accumulator_span span);

/* Folds one value into each, but for those that `mask` marks. It is NULL if none can be missing. */
void accumulators_fold(accumulators *all, accumulator_span span, const void *values,
                       const guchar *mask);

/* Gives the results, after the last plane. For extremes, `type` is that of the values. */
void accumulators_read(const accumulators *all, accumulator_span span, clf_type type,
                       void *results);

static inline bool accumulator_is_empty(const accumulators *all, size_t index) {
    return all->missing && all->missing[index] == all->depth;
}

#endif
