#include "ops/filter/geometry.h"

#include "base/error.h"
#include "runtime/data/array.h"

/* Kernels are slow on rows much shorter than this. */
#define WIDE_ROW 256

/* More elements than this after a filtered axis count as a row, and not as a pixel's channels,
 * since only a row has to fit a device. */
#define PIXEL_CHANNELS 4

/* A window along x takes in all of each pixel, so this many channels are better treated as x,
 * with the two filtered axes as z and y. */
#define MANY_CHANNELS 32

bool clf_windows_add(clf_windows *windows, const clf_chain *chain, const clf_array *dst,
                     clf_error **error) {
    if (dst->axes != chain->axes) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the chain has %u axes, and `dst` has %u", chain->axes,
                 dst->axes);
        return false;
    }
    for (const clf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        for (unsigned axis = 0; axis < chain->axes; axis++) {
            windows->is_filtered[axis] |= step->size[axis] > 1;
            if (!step->kind->is_cut_to_image)
                windows->widest[axis] = clf_max(windows->widest[axis], step->size[axis]);
        }
    }
    return true;
}

/* From the first axis that a window extends along, to past the last. */
static clf_range filtered_axes(const clf_windows *windows) {
    clf_range axes = {CLF_MAX_AXES, 0};
    for (size_t axis = 0; axis < CLF_MAX_AXES; axis++)
        if (windows->is_filtered[axis])
            axes = clf_range_hull(axes, (clf_range){axis, axis + 1});
    return axes;
}

/* Any axis can be y if the window lies within it and the next. The last that leaves rows wide is
 * best, since it gives the finest tiles. */
static unsigned choose_y_axis(const clf_array *array, clf_range filtered) {
    unsigned chosen = array->axes;
    for (unsigned y = 0; y < array->axes; y++) {
        bool holds_window = y <= filtered.begin && filtered.end <= y + 2;
        size_t row = clf_array_elements_from(array, y + 1);
        bool suits = row >= WIDE_ROW || (y == filtered.begin && row > PIXEL_CHANNELS) ||
                     (!clf_range_size(filtered) && array->shape[y] * row > CLF_MAX_LENGTH);
        if (holds_window && (chosen == array->axes || suits))
            chosen = y;
    }
    return chosen;
}

/* The elements of a row that the widest window spans. A Gaussian's is folded onto the row. */
static size_t widest_window(const clf_windows *windows, const clf_geometry *geometry) {
    unsigned axis = clf_geometry_axis(geometry, CLF_X);
    return clf_max(axis < CLF_MAX_AXES ? windows->widest[axis] : 1, 1) * geometry->channels;
}

static bool check_lengths(const clf_windows *windows, const clf_geometry *geometry,
                          clf_error **error) {
    size_t row = geometry->length[CLF_X] * geometry->channels;
    size_t rows = geometry->has_depth ? geometry->length[CLF_Z] * geometry->slice_rows
                                      : geometry->length[CLF_Y];
    if (rows > CLF_MAX_LENGTH || row > CLF_MAX_LENGTH)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a %s may have %zu rows of %zu elements, and this has %zu of %zu",
                 geometry->has_depth ? "volume" : "plane", CLF_MAX_LENGTH, CLF_MAX_LENGTH, rows,
                 row);
    else if (clf_geometry_slice_elements(geometry) > CLF_MAX_LENGTH)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "each plane of a volume may have %zu elements, and these have %zu", CLF_MAX_LENGTH,
                 clf_geometry_slice_elements(geometry));
    else if (widest_window(windows, geometry) > CLF_MAX_LENGTH)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a window may span %zu elements of a row, and with %zu channels this spans %zu",
                 CLF_MAX_LENGTH, geometry->channels, widest_window(windows, geometry));
    else
        return true;
    return false;
}

bool clf_geometry_find(const clf_windows *windows, const clf_array *dst, clf_geometry *geometry,
                       clf_error **error) {
    clf_range filtered = filtered_axes(windows);
    size_t count = clf_range_size(filtered), layers = 1;
    for (size_t axis = filtered.begin + 1; count > 3 && axis < filtered.end - 2; axis++) {
        layers *= dst->shape[axis];
        if (windows->is_filtered[axis]) {
            CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                     "filters that work along axes %zu and %zu must leave axis %zu alone",
                     filtered.begin, filtered.end - 1, axis);
            return false;
        }
    }
    bool has_depth =
        count >= 3 ||
        (count == 2 && clf_array_elements_from(dst, (unsigned)filtered.end) >= MANY_CHANNELS);
    unsigned z = (unsigned)filtered.begin;
    unsigned y = has_depth ? z + (unsigned)clf_max(count - 2, 1) : choose_y_axis(dst, filtered);
    *geometry = (clf_geometry){
        .has_depth = has_depth,
        .z_axis = z,
        .y_axis = y,
        /* With no window, each row can be a plane, and there can be any number. */
        .length = {has_depth ? dst->shape[z] : 1, count ? dst->shape[y] : 1,
                   y + 1 < dst->axes ? dst->shape[y + 1] : 1},
        .channels = clf_array_elements_from(dst, y + 2),
        .slice_rows = has_depth ? dst->shape[y] * layers : 1,
    };
    size_t elements = clf_geometry_slice_elements(geometry);
    geometry->slices = elements ? clf_array_elements_from(dst, 0) / elements : 0;
    return check_lengths(windows, geometry, error);
}
