/* The weights of a Gaussian along one axis. */
#ifndef CLF_OPS_FILTER_WEIGHTS_H
#define CLF_OPS_FILTER_WEIGHTS_H

#include <clfleet/filters.h>

/* Where scipy.ndimage cuts the Gaussian. */
size_t clf_gaussian_radius(double sigma);

/* The radius that a window needs on an axis of `length`. Past it, the border only repeats elements
 * that the window already covers, so a larger window costs no more. */
size_t clf_folded_radius(size_t radius, size_t length, clf_border border);

/* Sets weights[k], for k from 0 to the folded radius, to the weight of each of x[-k] and x[k]. */
void clf_gaussian_weights(double sigma, size_t length, clf_border border, double *weights);

#endif
