/* Built-in image filters. They follow scipy.ndimage, except that nothing is rounded between axes
 * or steps, and that an integer output is rounded to nearest and saturated.
 *
 * Each function returns a launch that filters `src` into `dst`. The arrays have one shape, may
 * differ in type, and must not overlap. chain.h runs several filters as one job, and has more
 * of morphology, and footprints other than boxes.
 *
 * A sigma, size or flag is given for each axis. A sigma of 0 or a size of 1 leaves its axis alone:
 * {5, 5} filters a grey image, {5, 5, 1} a colour one, {1, 5, 5} each plane of a stack, and
 * {3, 5, 5} a volume. Up to three axes can be filtered, and if three are, the last two of
 * them must be neighbours. A window may be larger than the array.
 *
 * Median, erode, dilate and threshold are exact for every type. Other filters work in f32, or in
 * f64 if either array is f64 or an integer of 32 bits or more, so that 64-bit integers keep 53
 * significant bits. A device without f64 sits out the jobs that need it.
 *
 * Finite data gives finite results where the true ones are finite. An average of data from 0 to 1
 * stays within those, and one of ones is exactly 1. */
#ifndef CLFLEET_FILTERS_H
#define CLFLEET_FILTERS_H

#include <clfleet/array.h>
#include <clfleet/job.h>

#define CLF_MAX_SIGMA 1000

/* The longest window along one axis. */
#define CLF_MAX_WINDOW_SIZE 8191

/* The most elements in the window of a median, a rank filter or a convolution. */
#define CLF_MAX_WINDOW_AREA 65535

/* The most in any other window that has a footprint or heights (chain.h). */
#define CLF_MAX_FOOTPRINT_AREA 4194304

/* What lies beyond the edge of a row `a b c d`. */
typedef enum {
    CLF_BORDER_REFLECT = 0,  /* c b a | a b c d | d c b */
    CLF_BORDER_NEAREST = 1,  /* a a a | a b c d | d d d */
    CLF_BORDER_MIRROR = 2,   /* d c b | a b c d | c b a */
    CLF_BORDER_WRAP = 3,     /* b c d | a b c d | a b c */
    CLF_BORDER_CONSTANT = 4, /* 0 0 0 | a b c d | 0 0 0 */
} clf_border;

/* The Gaussian blur, cut at 4 sigma. */
CLF_API clf_launch *clf_gaussian(const clf_array *src, clf_array *dst, const double *sigma,
                                 clf_border border, clf_error **error);

/* The window's mean, as uniform_filter. */
CLF_API clf_launch *clf_box(const clf_array *src, clf_array *dst, const size_t *size,
                            clf_border border, clf_error **error);

/* The window's middle value, or the greater of two. NaN sorts last. */
CLF_API clf_launch *clf_median(const clf_array *src, clf_array *dst, const size_t *size,
                               clf_border border, clf_error **error);

/* The window's least and greatest value, as grey_erosion and grey_dilation. A NaN wins. */
CLF_API clf_launch *clf_erode(const clf_array *src, clf_array *dst, const size_t *size,
                              clf_border border, clf_error **error);
CLF_API clf_launch *clf_dilate(const clf_array *src, clf_array *dst, const size_t *size,
                               clf_border border, clf_error **error);

/* Convolution with `weights`, which are copied: an array of shape `size`, in C order. They must be
 * finite. An element under a weight of 0 is left out, even if it is NaN. */
CLF_API clf_launch *clf_convolve(const clf_array *src, clf_array *dst, const double *weights,
                                 const size_t *size, clf_border border, clf_error **error);

/* The magnitude of the gradient by Sobel's operator, over the axes that are true in `along`. */
CLF_API clf_launch *clf_sobel(const clf_array *src, clf_array *dst, const bool *along,
                              clf_border border, clf_error **error);

/* scale * x + offset. Both must be finite. */
CLF_API clf_launch *clf_gain(const clf_array *src, clf_array *dst, double scale, double offset,
                             clf_error **error);

/* Takes the range of the type of `src`, or 0 to 1 for floats, as 0 to 1, and raises it to a power
 * above 0. What lies below the range becomes its lower end. */
CLF_API clf_launch *clf_gamma(const clf_array *src, clf_array *dst, double power,
                              clf_error **error);

/* 255 above `level`, and otherwise 0. For f32, the level is rounded to f32 first. */
CLF_API clf_launch *clf_threshold(const clf_array *src, clf_array *dst, double level,
                                  clf_error **error);

/* Likewise, at the one level for the whole array that scikit-image's threshold_otsu gives. NaN and
 * infinities have no say in it. Floats have 256 bins. Integers have one for each value, or if
 * they span more than 2^20, up to 65,536. The job reads `src` twice for integers of 8 or 16 bits,
 * and otherwise at least three times. */
CLF_API clf_launch *clf_otsu(const clf_array *src, clf_array *dst, clf_error **error);

/* Brightness, by Rec. 709's weights. `dst` lacks the last axis of `src`, which has 1 to 4 channels:
 * grey or RGB, and then alpha, which is ignored. */
CLF_API clf_launch *clf_gray(const clf_array *src, clf_array *dst, clf_error **error);

#endif
