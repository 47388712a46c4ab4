/* A resampling's arguments, checked and in the form that the kernels take. */
#ifndef CLF_OPS_RESAMPLE_GEOMETRY_H
#define CLF_OPS_RESAMPLE_GEOMETRY_H

#include "base/sizes.h"
#include "ops/resample/prefilter.h"

#include <clfleet/resample.h>

/* Kernels count places along an axis in an int, with room for margins. */
#define CLF_MOST_RESAMPLED_LENGTH ((size_t)1 << 29)

typedef struct {
    unsigned axes, dst_axes;
    size_t channels;         /* The elements at each place. */
    unsigned along;          /* A bit for each of the source's axes that is resampled. */
    unsigned order;          /* Of the weights, and so 0 if it gives coefficients. */
    clf_prefilter prefilter; /* Zeros if there is none. */
    clf_mapping mapping;     /* Its `piece` is all of `src`, and its `made` all of `dst`. */
} clf_resample_geometry;

typedef struct {
    unsigned axes;
    const size_t *lengths;
} clf_shape_view;

/* This leaves out the mapping's patch. */
bool clf_resample_geometry_of(const clf_resampling *how, clf_shape_view src, clf_shape_view dst,
                              clf_resample_geometry *geometry, clf_error **error);

/* Joins neighbouring axes that are only copied, and makes channels of a short last one. */
void clf_resample_simplify(clf_resample_geometry *geometry);

/* Sets the mapping's `short_axes`, once the axes are final. */
void clf_resample_find_short_axes(clf_resample_geometry *geometry);

static inline bool clf_is_short(const clf_resample_geometry *geometry, unsigned axis) {
    return (unsigned)geometry->mapping.short_axes >> axis & 1;
}

static inline bool clf_is_along(const clf_resample_geometry *geometry, unsigned axis) {
    return geometry->along >> axis & 1;
}

static inline unsigned clf_cut_axes(unsigned axes) {
    return axes < CLF_CUT_AXES ? axes : CLF_CUT_AXES;
}

/* The elements in so many stretches. */
static inline size_t clf_stretched_elements(const clf_resample_geometry *geometry,
                                            const clf_stretch *stretches, unsigned count) {
    size_t elements = geometry->channels;
    for (unsigned a = 0; a < count; a++)
        elements *= (size_t)stretches[a].count;
    return elements;
}

#endif
