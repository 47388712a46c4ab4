/* The shape that an output evidently has, from what is written to it. */
#ifndef CLF_ANALYSIS_SHAPE_H
#define CLF_ANALYSIS_SHAPE_H

#include "analysis/footprint.h"

/* One for each dimension of a range, for a loop, and for a pixel's channels. */
#define CLF_MAX_FOUND_AXES 5

/* Sets the sizes, in elements of so many bytes, and returns how many there are. That is 0 unless
 * the writes start at the array's start, and reach its end. The footprint must have one unit. */
unsigned clf_find_shape(const clf_call *call, const clf_footprint *footprint, unsigned parameter,
                        size_t element, size_t shape[CLF_MAX_FOUND_AXES]);

#endif
