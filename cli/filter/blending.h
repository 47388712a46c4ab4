/* What the host does on both sides of an interpolation, so that nothing bleeds or aliases.
 *
 * - An element counts by its *weight*: its alpha, or 0 if it is missing. The library interpolates
 *   the weighted values and the weights, and the one is then divided by the other.
 * - Interpolation steps over elements where an axis shrinks to less than half. So the library makes
 *   an image that is a whole number of times too large, and the host takes means of its *blocks*.
 */
#ifndef CLI_FILTER_BLENDING_H
#define CLI_FILTER_BLENDING_H

#include "filter/pass.h"

typedef struct {
    image_reader *values;
    image_reader *marks, *alpha; /* Either may be NULL. */
    double opaque;               /* The alpha whose weight is 1. */
    clf_type real;               /* For what goes to the library and comes from it. */
} blend_inputs;

/* Whether there are weights or blocks, for a result of that size. */
bool blending_is_needed(const blend_inputs *from, const image_layout *made);

/* What the library reads, and what it writes to. `files` keeps both. `marks` is there if the inputs
 * have marks, and gets the results that have more missing elements than others. */
image_reader *blending_source(filter_files *files, const blend_inputs *from);
image_writer *blending_sink(filter_files *files, const blend_inputs *from, side_image *results,
                            side_image *marks, GError **error);

#endif
