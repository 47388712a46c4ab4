/* A convolution's weights, as convolve.cl takes them. */
#ifndef CLF_OPS_FILTER_CONVOLUTION_H
#define CLF_OPS_FILTER_CONVOLUTION_H

#include "ops/filter/stage.h"

/* The most numbers that come before the weights. */
#define CLF_CONVOLUTION_HEADER 5

/* Whether weights stay in the range of f32 when they are scaled to add up to less than 1. */
bool clf_convolution_fits_f32(const double *weights, size_t count);

/* Chooses the stage's `terms` to suit its weights. Returns the numbers for its kernel, which the
 * caller frees, and sets `count`. */
double *clf_convolution_numbers(clf_stage *stage, const double *weights, size_t *count,
                                clf_error **error);

#endif
