/* What a block of the output needs of the source. */
#ifndef CLF_OPS_RESAMPLE_NEEDS_H
#define CLF_OPS_RESAMPLE_NEEDS_H

#include "ops/resample/geometry.h"

typedef struct {
    clf_stretch source; /* Within the part of the axis that `src` has, if `is_held`. */
    clf_stretch patch;
    bool is_held;
} clf_axis_needs;

/* `made` has a stretch for each of the output's axes. Neither it nor the source is empty. */
clf_axis_needs clf_needs_along(const clf_resample_geometry *geometry, const clf_stretch *made,
                               unsigned axis);

/* Counts that no block of that shape exceeds, wherever it lies. */
clf_axis_needs clf_most_needs_along(const clf_resample_geometry *geometry, const clf_stretch *made,
                                    unsigned axis);

#endif
