/* Resampling by B-splines, as in scipy.ndimage. Each element of the output has *coordinates* in the
 * source, whose own elements lie at whole numbers. No result depends on the tiles or on the
 * devices' memory. A device needs f64.
 *
 * The arrays have any types, and do not overlap. Values pass through floats, as in SciPy, so
 * 64-bit integers keep 53 bits. An integer output is rounded, with halves away from 0, and
 * saturates. */
#ifndef CLFLEET_RESAMPLE_H
#define CLFLEET_RESAMPLE_H

#include <clfleet/filters.h>

#define CLF_MAX_SPLINE_ORDER 5

/* It starts as zeros, and all that it points to is copied. */
typedef struct {
    unsigned order; /* 0 takes the nearest element, 1 is linear, and 3 is cubic. */

    /* Above order 1, a spline passes through the elements only if they are first turned into its
     * coefficients. Without this they are taken for coefficients, which blurs. */
    bool prefilters;
    /* The output has the coefficient that is nearest to the coordinates, and not the spline's
     * value, as from spline_filter. */
    bool gives_coefficients;

    clf_border border;
    double constant; /* For CLF_BORDER_CONSTANT, and where coordinates are NaN or past 2^40. */
    /* The source ends at the middles of its outer elements, and not at their far edges. That makes
     * SciPy's `constant` of its `grid-constant`, and `wrap` of `grid-wrap`. */
    bool ends_at_middles;

    /* The coordinates of the output's element `index` are offset + matrix (index + shift). The
     * matrix has a row for each of the source's axes, and a column for each of the output's. NULL
     * is the identity, or zeros. */
    const double *matrix, *shift, *offset;

    /* If it is not NULL, the axes where it is false hold separate images, or channels. The output
     * then has as many axes as the source, and its index along those is the source's. */
    const bool *along;

    /* For work in parts, these may be set: the shape of the whole source, and where `src` and `dst`
     * start in the whole source and output. `src` may go on from an axis's end to its start. */
    const size_t *shape, *src_start, *dst_start;
} clf_resampling;

/* Each block of the output is sent only the box of the source that it needs. A source that is a
 * stream is read in order if the map keeps its rows in order, and the border does not wrap. */
CLF_API clf_launch *clf_resample(const clf_resampling *how, const clf_array *src, clf_array *dst,
                                 clf_error **error);

/* Sets the start and the shape of the part of a source of `axes` axes, whose shape is in `how`,
 * that an output of `dst_shape` needs. It is the least `src` that clf_resample takes. */
CLF_API bool clf_resampling_needs(const clf_resampling *how, unsigned axes, unsigned dst_axes,
                                  const size_t *dst_shape, size_t *src_start, size_t *src_shape,
                                  clf_error **error);

/* As map_coordinates. `coordinates` has one more first axis than `dst`, with a place for each of
 * the source's axes, and is no stream. `offset` is added to them, and a device must hold all of
 * `src`. There can be no prefilter: make the coefficients with clf_resample first. Coordinates that
 * need what a part of the source lacks give meaningless values. */
CLF_API clf_launch *clf_resample_at(const clf_resampling *how, const clf_array *src,
                                    const clf_array *coordinates, clf_array *dst,
                                    clf_error **error);

#endif
