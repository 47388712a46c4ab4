/* The filter that turns elements into a spline's coefficients. Its usual recursive form goes along
 * a whole line, so its last bits would depend on where a block starts. Its weights fall off so fast
 * that a window does as well. That is the product of two short ones: the first on neighbours, and
 * the second on every few elements. */
#ifndef CLF_OPS_RESAMPLE_PREFILTER_H
#define CLF_OPS_RESAMPLE_PREFILTER_H

#include "ops/resample/frame.h"

typedef struct {
    int radii[CLF_PREFILTER_STAGES], spacings[CLF_PREFILTER_STAGES];
    int reach; /* Of both together. */
} clf_prefilter;

/* `order` is 2 to 5. This sets the mapping's weights. */
clf_prefilter clf_prefilter_of(unsigned order, clf_mapping *mapping);

#endif
