#include "ops/resample/geometry.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

#define MOST_CHANNELS 8

/* Even the smallest block needs all of an axis that is no longer. */
#define SHORT_LENGTH 48

/* The prefilter applies the border once for each slice of a short axis, which must repay that. */
#define LEAST_SHORT_SLICE 64

_Static_assert(CLF_RESAMPLED_AXES == CLF_MAX_AXES, "a mapping has room for any array");

static bool check_options(const clf_resampling *how, unsigned axes, unsigned dst_axes,
                          clf_error **error) {
    if (how->order > CLF_MAX_SPLINE_ORDER)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "a spline's order is 0 to %d, not %u",
                 CLF_MAX_SPLINE_ORDER, how->order);
    else if ((unsigned)how->border > CLF_BORDER_CONSTANT)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%d is not a border mode", (int)how->border);
    else if (!axes || !dst_axes || clf_max(axes, dst_axes) > CLF_MAX_AXES)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "arrays have 1 to %d axes", CLF_MAX_AXES);
    else if (axes != dst_axes && (how->along || !how->matrix))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "`src` has %u axes and `dst` %u, which needs a `matrix` and no `along`", axes,
                 dst_axes);
    else
        return true;
    return false;
}

static bool read_stretch(const char *name, const size_t *starts, clf_shape_view shape,
                         unsigned axis, clf_stretch *stretch, clf_error **error) {
    size_t start = starts ? starts[axis] : 0, count = shape.lengths[axis];
    *stretch = (clf_stretch){(int)start, (int)count};
    if (clf_max(start, count) > CLF_MOST_RESAMPLED_LENGTH)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "for resampling, an axis of `%s` may be %zu long",
                 name, CLF_MOST_RESAMPLED_LENGTH);
    return clf_max(start, count) <= CLF_MOST_RESAMPLED_LENGTH;
}

static bool read_source_axis(const clf_resampling *how, clf_shape_view src, unsigned axis,
                             clf_mapping *mapping, clf_error **error) {
    clf_stretch whole, *piece = &mapping->piece[axis];
    clf_shape_view shape = {src.axes, how->shape ? how->shape : src.lengths};
    if (!read_stretch("src", NULL, shape, axis, &whole, error) ||
        !read_stretch("src", how->src_start, src, axis, piece, error))
        return false;
    mapping->lengths[axis] = whole.count;
    bool fits = !piece->start ? piece->count <= whole.count
                              : piece->start < whole.count && piece->count < whole.count;
    if (!fits)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "%d places from %d are no part of the source's axis %u, which has %d",
                 piece->count, piece->start, axis, whole.count);
    return fits;
}

static bool read_map(const clf_resampling *how, clf_resample_geometry *geometry,
                     clf_error **error) {
    clf_mapping *mapping = &geometry->mapping;
    double size = 0;
    for (unsigned a = 0; a < geometry->axes; a++) {
        bool is_along = clf_is_along(geometry, a);
        mapping->offset[a] = is_along && how->offset ? how->offset[a] : 0;
        for (unsigned b = 0; b < geometry->dst_axes; b++) {
            bool is_read = !how->along || how->along[b];
            mapping->shift[b] = is_read && how->shift ? how->shift[b] : 0;
            mapping->matrix[a][b] =
                is_along && how->matrix ? how->matrix[a * geometry->dst_axes + b] : a == b;
            size += fabs(mapping->offset[a]) +
                    fabs(mapping->matrix[a][b]) * (fabs(mapping->shift[b]) + (double)INT32_MAX);
        }
        const clf_stretch made = mapping->made[a];
        if (!is_along && made.start + made.count > mapping->lengths[a]) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                     "axis %u is not resampled, so `dst` can't go past the source there", a);
            return false;
        }
    }
    if (!isfinite(size))
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the map's coordinates must be finite");
    return isfinite(size);
}

bool clf_resample_geometry_of(const clf_resampling *how, clf_shape_view src, clf_shape_view dst,
                              clf_resample_geometry *geometry, clf_error **error) {
    if (!clf_given(how, "how", error) || !check_options(how, src.axes, dst.axes, error))
        return false;
    *geometry = (clf_resample_geometry){
        src.axes, dst.axes, .channels = 1, .order = how->gives_coefficients ? 0 : how->order,
        .mapping = {.constant_value = how->constant,
                    .border = (int)how->border,
                    .ends_at_middles = how->ends_at_middles && how->border >= CLF_BORDER_WRAP}};
    clf_mapping *mapping = &geometry->mapping;
    for (unsigned a = 0; a < src.axes; a++) {
        geometry->along |= (unsigned)(!how->along || how->along[a]) << a;
        if (!read_source_axis(how, src, a, mapping, error))
            return false;
    }
    for (unsigned a = 0; a < dst.axes; a++)
        if (!read_stretch("dst", how->dst_start, dst, a, &mapping->made[a], error))
            return false;
    if (how->order > 1 && geometry->along && (how->prefilters || how->gives_coefficients))
        geometry->prefilter = clf_prefilter_of(how->order, mapping);
    mapping->reach = (int)geometry->order / 2 + 2 + geometry->prefilter.reach;
    /* Coordinates that no border folds are left up to a reach outside. */
    bool folds = mapping->ends_at_middles ||
                 (how->border != CLF_BORDER_NEAREST && how->border != CLF_BORDER_CONSTANT);
    mapping->pad = geometry->prefilter.reach ? mapping->reach * (folds ? 1 : 2) : 0;
    return read_map(how, geometry, error);
}

/* Whether the output has all of the source along the axis, and no other axis depends on it. */
static bool is_copied(const clf_resample_geometry *geometry, unsigned axis) {
    const clf_mapping *mapping = &geometry->mapping;
    if (clf_is_along(geometry, axis))
        return false;
    for (unsigned a = 0; a < geometry->axes; a++)
        if (a != axis && mapping->matrix[a][axis] != 0)
            return false;
    return mapping->piece[axis].start == mapping->made[axis].start &&
           mapping->piece[axis].count == mapping->made[axis].count;
}

#define DROP(array, index)                                                                         \
    memmove(&(array)[index], &(array)[(index) + 1],                                                \
            (CLF_COUNT(array) - 1 - (index)) * sizeof *(array))

static void drop_axis(clf_resample_geometry *geometry, unsigned axis) {
    clf_mapping *mapping = &geometry->mapping;
    for (unsigned a = 0; a < geometry->axes; a++)
        DROP(mapping->matrix[a], axis);
    DROP(mapping->matrix, axis);
    DROP(mapping->shift, axis);
    DROP(mapping->offset, axis);
    DROP(mapping->made, axis);
    DROP(mapping->piece, axis);
    DROP(mapping->lengths, axis);
    unsigned before = (1U << axis) - 1;
    geometry->along = (geometry->along & before) | (geometry->along >> 1 & ~before);
    geometry->dst_axes = --geometry->axes;
}

void clf_resample_simplify(clf_resample_geometry *geometry) {
    clf_mapping *mapping = &geometry->mapping;
    for (unsigned a = geometry->axes; a-- && geometry->axes > 1;) {
        if (!is_copied(geometry, a))
            continue;
        size_t own = (size_t)mapping->made[a].count;
        size_t joined =
            a && is_copied(geometry, a - 1) ? own * (size_t)mapping->made[a - 1].count : 0;
        if (joined && joined <= CLF_MOST_RESAMPLED_LENGTH) {
            mapping->lengths[a - 1] = (int)joined;
            mapping->made[a - 1] = mapping->piece[a - 1] = (clf_stretch){0, (int)joined};
        } else if (a == geometry->axes - 1 && own && own * geometry->channels <= MOST_CHANNELS) {
            geometry->channels *= own;
        } else if (own != 1) {
            continue;
        }
        drop_axis(geometry, a);
    }
}

void clf_resample_find_short_axes(clf_resample_geometry *geometry) {
    clf_mapping *mapping = &geometry->mapping;
    /* Beyond any other border, the coefficients are no copies of those within. */
    bool repeats = geometry->prefilter.reach && mapping->pad == mapping->reach;
    for (unsigned a = 0; repeats && a < geometry->axes; a++) {
        size_t slice =
            clf_stretched_elements(geometry, mapping->piece + a + 1, geometry->axes - a - 1);
        if (clf_is_along(geometry, a) && mapping->lengths[a] <= SHORT_LENGTH &&
            mapping->piece[a].count == mapping->lengths[a] && slice >= LEAST_SHORT_SLICE)
            mapping->short_axes |= 1 << a;
    }
}
