/* An array as a chain sees it: volumes of planes of rows of pixels of channels. */
#ifndef CLF_OPS_FILTER_GEOMETRY_H
#define CLF_OPS_FILTER_GEOMETRY_H

#include "ops/filter/steps.h"

/* Kernels index rows, and the elements of a row with its borders, as `int`. */
#define CLF_MAX_LENGTH ((size_t)1 << 29)

enum {
    CLF_Z,
    CLF_Y,
    CLF_X
};

/* Tiles are cut between slices: along z if that is filtered, and otherwise along y. So a slice is a
 * row, or all the planes at one z, since axes that are not filtered may lie between z and y. The
 * runtime counts each slice as one step of the task. */
typedef struct {
    bool has_depth;
    unsigned z_axis, y_axis; /* The next after y is x, and any after that are channels. */
    size_t length[3];        /* Along z, y and x. The first is 1 without depth. */
    size_t channels;
    size_t slices, slice_rows;
} clf_geometry;

/* The windows of some chains together. It starts as zeros. */
typedef struct {
    bool is_filtered[CLF_MAX_AXES];
    size_t widest[CLF_MAX_AXES]; /* Of those that are not folded onto the image. */
} clf_windows;

/* Fails unless the chain is for arrays with the axes of `dst`. */
bool clf_windows_add(clf_windows *windows, const clf_chain *chain, const clf_array *dst,
                     clf_error **error);

bool clf_geometry_find(const clf_windows *windows, const clf_array *dst, clf_geometry *geometry,
                       clf_error **error);

/* The array's axis for CLF_Z, CLF_Y or CLF_X, or CLF_MAX_AXES if it has none. */
static inline unsigned clf_geometry_axis(const clf_geometry *geometry, unsigned direction) {
    if (direction == CLF_Z)
        return geometry->has_depth ? geometry->z_axis : CLF_MAX_AXES;
    return geometry->y_axis + direction - CLF_Y;
}

static inline size_t clf_geometry_slice_elements(const clf_geometry *geometry) {
    return geometry->slice_rows * geometry->length[CLF_X] * geometry->channels;
}

#endif
