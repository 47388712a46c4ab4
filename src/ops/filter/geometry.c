#include "ops/filter/geometry.h"

#include "base/error.h"
#include "runtime/data/array.h"

#include <string.h>

/* Kernels are slow on rows much shorter than this. */
#define WIDE_ROW 256

/* More elements than this after a filtered axis count as a row, and not as a pixel's channels,
 * since only a row has to fit a device. */
#define PIXEL_CHANNELS 4

/* A window along x takes in all of each pixel, so this many channels are better treated as x,
 * with the two filtered axes as z and y. */
#define MANY_CHANNELS 32

static bool check_shapes(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                         clf_error **error) {
    bool is_gray = clf_chain_is_gray(chain);
    if (src->axes != dst->axes + is_gray ||
        memcmp(src->shape, dst->shape, dst->axes * sizeof *dst->shape) != 0)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%s",
                 is_gray ? "for gray, `dst` must have the shape of `src` without its last axis"
                         : "`src` and `dst` differ in shape");
    else if (dst->axes != chain->axes)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the chain has %u axes, and `dst` has %u", chain->axes,
                 dst->axes);
    else if (is_gray && (src->shape[dst->axes] < 1 || src->shape[dst->axes] > 4))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "gray takes 1 to 4 channels, not %zu",
                 src->shape[dst->axes]);
    else
        return true;
    return false;
}

static bool is_filtered(const clf_chain *chain, size_t axis) {
    for (unsigned i = 0; i < chain->count; i++)
        if (chain->steps[i].size[axis] > 1)
            return true;
    return false;
}

/* From the first axis that a window extends along, to past the last. */
static clf_range filtered_axes(const clf_chain *chain) {
    clf_range axes = {CLF_MAX_AXES, 0};
    for (size_t axis = 0; axis < chain->axes; axis++)
        if (is_filtered(chain, axis))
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
static size_t widest_window(const clf_chain *chain, const clf_geometry *geometry) {
    unsigned axis = clf_geometry_axis(geometry, CLF_X);
    size_t pixels = 1;
    for (unsigned i = 0; axis < chain->axes && i < chain->count; i++)
        if (!chain->steps[i].kind->is_cut_to_image)
            pixels = clf_max(pixels, chain->steps[i].size[axis]);
    return pixels * geometry->channels;
}

static bool check_lengths(const clf_chain *chain, const clf_geometry *geometry, clf_error **error) {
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
    else if (widest_window(chain, geometry) > CLF_MAX_LENGTH)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "a window may span %zu elements of a row, and with %zu channels this spans %zu",
                 CLF_MAX_LENGTH, geometry->channels, widest_window(chain, geometry));
    else
        return true;
    return false;
}

bool clf_geometry_find(const clf_chain *chain, const clf_array *src, const clf_array *dst,
                       clf_geometry *geometry, clf_error **error) {
    if (!check_shapes(chain, src, dst, error))
        return false;
    clf_range filtered = filtered_axes(chain);
    size_t count = clf_range_size(filtered);
    if (count > 3 && is_filtered(chain, 1)) {
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "filters that work along the first and the last of four axes must leave the "
                 "second alone");
        return false;
    }
    bool has_depth =
        count >= 3 ||
        (count == 2 && clf_array_elements_from(dst, (unsigned)filtered.end) >= MANY_CHANNELS);
    unsigned z = (unsigned)filtered.begin;
    unsigned y = has_depth ? z + 1 + (count > 3) : choose_y_axis(dst, filtered);
    *geometry = (clf_geometry){
        .has_depth = has_depth,
        .z_axis = z,
        .y_axis = y,
        /* With no window, each row can be a plane, and there can be any number. */
        .length = {has_depth ? dst->shape[z] : 1, count ? dst->shape[y] : 1,
                   y + 1 < dst->axes ? dst->shape[y + 1] : 1},
        .channels = clf_array_elements_from(dst, y + 2),
        .inputs = clf_chain_is_gray(chain) ? src->shape[dst->axes] : 1,
        .slice_rows = has_depth ? dst->shape[y] * (count > 3 ? dst->shape[1] : 1) : 1,
    };
    size_t elements = clf_geometry_slice_elements(geometry);
    geometry->slices = elements ? clf_array_elements_from(dst, 0) / elements : 0;
    return check_lengths(chain, geometry, error);
}
