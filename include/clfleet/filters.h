/* Built-in image filters. They follow scipy.ndimage, except that nothing is rounded between axes
 * and that an integer output is rounded to nearest and saturated. */
#ifndef CLFLEET_FILTERS_H
#define CLFLEET_FILTERS_H

#include <clfleet/array.h>
#include <clfleet/job.h>

#define CLF_MAX_SIGMA 1000

/* What lies beyond the edge of a row `a b c d`. */
typedef enum {
    CLF_BORDER_REFLECT = 0,  /* c b a | a b c d | d c b */
    CLF_BORDER_NEAREST = 1,  /* a a a | a b c d | d d d */
    CLF_BORDER_MIRROR = 2,   /* d c b | a b c d | c b a */
    CLF_BORDER_WRAP = 3,     /* b c d | a b c d | a b c */
    CLF_BORDER_CONSTANT = 4, /* 0 0 0 | a b c d | 0 0 0 */
} clf_border;

/* A launch that writes the Gaussian blur of `src`, cut at 4 sigma, to `dst`.
 *
 * `sigma` has a value from 0 to CLF_MAX_SIGMA for each axis, and 0 leaves that axis alone: {s, s}
 * blurs a grey image, {s, s, 0} a colour one, and {0, s, s} each plane of a stack. At most two
 * values may be above 0, and their axes must be neighbours.
 *
 * The arrays have one shape, may differ in type, and must not overlap. Sums are made in f64 if
 * either type is f64 or an integer of 32 bits or more; devices without f64 sit such jobs out,
 * and 64-bit integers keep 53 significant bits. */
CLF_API clf_launch *clf_gaussian(const clf_array *src, clf_array *dst, const double *sigma,
                                 clf_border border, clf_error **error);

#endif
