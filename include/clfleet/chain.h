/* A chain is filters that run one after another on each tile. What lies between two steps is never
 * rounded, never leaves the device, and takes no more memory than the tile needs. Each step applies
 * the border at the edge of the whole array, so the result is that of separate filters.
 *
 * filters.h describes the steps. The first error in adding one sticks to the chain, and comes from
 * clf_chain_launch. Adding is not thread-safe against other calls on the same chain, and does not
 * change launches that have been made. */
#ifndef CLFLEET_CHAIN_H
#define CLFLEET_CHAIN_H

#include <clfleet/filters.h>

#define CLF_MAX_CHAIN_STEPS 32

typedef struct clf_chain clf_chain;

/* A chain with no steps, which only converts, for outputs that have so many axes. */
CLF_API clf_chain *clf_chain_new(unsigned axes, clf_border border, clf_error **error);

/* Gives each axis a border of its own, for all the steps. Where a window is outside the array along
 * several axes, a constant wins. */
CLF_API void clf_chain_borders(clf_chain *chain, const clf_border *borders);

/* Sets what lies outside the array under CLF_BORDER_CONSTANT, for the steps that are added from now
 * on. It starts as 0. `value` is one element of `type`, and is copied. A step whose input can't
 * hold the value first converts that to f32 or f64, as if it did arithmetic. */
CLF_API void clf_chain_outside(clf_chain *chain, clf_type type, const void *value);

/* Only the first step can be this. The input then has one more axis than the chain. */
CLF_API void clf_chain_gray(clf_chain *chain);

CLF_API void clf_chain_gaussian(clf_chain *chain, const double *sigma);

/* The image less its Gaussian blur. */
CLF_API void clf_chain_highpass(clf_chain *chain, const double *sigma);

CLF_API void clf_chain_box(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_median(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_erode(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_dilate(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_convolve(clf_chain *chain, const double *weights, const size_t *size);
CLF_API void clf_chain_sobel(clf_chain *chain, const bool *along);
CLF_API void clf_chain_gain(clf_chain *chain, double scale, double offset);

/* The value that `rank` others of the window come before, as rank_filter. NaN sorts last. */
CLF_API void clf_chain_rank(clf_chain *chain, const size_t *size, size_t rank);

/* With erode and dilate, these are the steps of morphology. An opening is an erosion and then a
 * dilation, and a closing is the reverse. */
CLF_API void clf_chain_open(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_close(clf_chain *chain, const size_t *size);

/* The image less its opening; its closing less the image; and its dilation less its erosion. The
 * difference of integers of up to 32 bits is an exact integer. */
CLF_API void clf_chain_white_tophat(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_black_tophat(clf_chain *chain, const size_t *size);
CLF_API void clf_chain_morphological_gradient(clf_chain *chain, const size_t *size);

/* Keeps of the last step's window only the elements that are true in `footprint`, which is copied:
 * an array of the step's `size`, in C order. The step is a median, a rank or one of morphology. A
 * dilation takes the footprint's mirror image, as grey_dilation does. */
CLF_API void clf_chain_footprint(clf_chain *chain, const bool *footprint);

/* Makes the last step, which is one of morphology, non-flat, as SciPy's `structure` does: an
 * erosion subtracts each element's height, and a dilation adds it. `heights` is laid out as a
 * footprint is, and must be finite. The step then does arithmetic, in f32 or f64 as filters.h says.
 */
CLF_API void clf_chain_heights(clf_chain *chain, const double *heights);

/* Moves the window of the last step, which is a box, a median, a rank, a convolution or one of
 * morphology, so that along each axis `before` of its elements come before the one that it makes.
 * In a step that both erodes and dilates, this is the erosion's window. */
CLF_API void clf_chain_anchor(clf_chain *chain, const size_t *before);

/* The range is that of the input's type, or of u8 after a threshold. */
CLF_API void clf_chain_gamma(clf_chain *chain, double power);

CLF_API void clf_chain_threshold(clf_chain *chain, double level);

/* The level is that of what the earlier steps give, so they run for each reading. That is integers
 * only if the input is, and if they do no arithmetic. */
CLF_API void clf_chain_otsu(clf_chain *chain);

/* Makes an integer output wrap round as scipy.ndimage's does, so that -36 is 220 in u8 and a
 * derivative keeps its falling edges. Values are still rounded, and infinities still saturate. */
CLF_API void clf_chain_wrap_output(clf_chain *chain);

CLF_API clf_launch *clf_chain_launch(const clf_chain *chain, const clf_array *src, clf_array *dst,
                                     clf_error **error);

CLF_API void clf_chain_release(clf_chain *chain);

#endif
