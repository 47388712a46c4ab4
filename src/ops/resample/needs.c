#include "ops/resample/needs.h"

#include "base/error.h"

#include <math.h>

#define MOST_SPANS 4

typedef struct {
    int64_t first, last;
} span;

typedef struct {
    unsigned count;
    span list[MOST_SPANS];
} span_set;

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

static int64_t phase_of(int64_t place, int64_t period) {
    return (place % period + period) % period;
}

static void add(span_set *set, int64_t first, int64_t last) {
    set->list[set->count++] = (span){first, last};
}

/* Adds the places within an axis of `length` that the border makes of those of `own`. */
static void add_folded(span_set *set, span own, int64_t length, int border) {
    bool reflects = border == CLF_BORDER_REFLECT;
    int64_t period = border == CLF_BORDER_WRAP ? length : 2 * (length - !reflects);
    if (border == CLF_BORDER_NEAREST || border == CLF_BORDER_CONSTANT) {
        add(set, clamp(own.first, 0, length - 1), clamp(own.last, 0, length - 1));
        return;
    }
    if (own.last - own.first + 1 >= period) {
        add(set, 0, length - 1);
        return;
    }
    int64_t from = phase_of(own.first, period), to = phase_of(own.last, period);
    bool passes_start = to < from;
    if (border == CLF_BORDER_WRAP) {
        add(set, from, passes_start ? length - 1 : to);
        if (passes_start)
            add(set, 0, to);
        return;
    }
    bool passes_end = phase_of(length - 1 - from, period) <= own.last - own.first;
    from = from < length ? from : period - from - reflects;
    to = to < length ? to : period - to - reflects;
    add(set,
        passes_start ? 0
        : from < to  ? from
                     : to,
        passes_end  ? length - 1
        : from < to ? to
                    : from);
}

/* The shortest stretch that has all the spans, which lie in `length` places from `start`. Only if
 * it `may_turn` can it go on from the last place to the first. */
static clf_stretch cover(const span_set *set, int64_t start, int64_t length, bool may_turn) {
    clf_stretch best = {(int)start, (int)length};
    for (const span *first = set->list; first < set->list + set->count; first++) {
        int64_t count = 0;
        for (const span *own = set->list; own < set->list + set->count; own++) {
            int64_t end = phase_of(own->first - first->first, length) + own->last - own->first + 1;
            count = end > count ? end : count;
        }
        if (count < best.count && (may_turn || first->first + count <= start + length))
            best = (clf_stretch){(int)first->first, (int)count};
    }
    return best;
}

/* The whole numbers round the block's coordinates. Each rounding here is one that the kernels make
 * too, and none of them can change the order of two numbers. */
static span cells_of(const clf_resample_geometry *geometry, const clf_stretch *made,
                     unsigned axis) {
    const clf_mapping *mapping = &geometry->mapping;
    double low = mapping->offset[axis], high = low;
    for (unsigned b = 0; b < geometry->dst_axes; b++) {
        double first = (made[b].start + mapping->shift[b]) * mapping->matrix[axis][b];
        double last =
            (made[b].start + made[b].count - 1 + mapping->shift[b]) * mapping->matrix[axis][b];
        low += fmin(first, last);
        high += fmax(first, last);
    }
    return (span){(int64_t)floor(fmin(fmax(low, -CLF_FARTHEST), CLF_FARTHEST)),
                  (int64_t)ceil(fmin(fmax(high, -CLF_FARTHEST), CLF_FARTHEST))};
}

/* Where the coordinates lie once the kernels have folded them. */
static span_set fold_cells(const clf_resample_geometry *geometry, span cells, int64_t length) {
    span_set set = {0};
    int border = geometry->mapping.border;
    int64_t reach = geometry->mapping.reach;
    if (border == CLF_BORDER_WRAP && geometry->mapping.ends_at_middles && length > 1) {
        /* The two ends are one place then, and coordinates there may go to either. */
        add_folded(&set, (span){cells.first - 1, cells.last}, length - 1, border);
        for (unsigned i = 0; i < set.count; i++)
            set.list[i].last++;
    } else if (!geometry->mapping.ends_at_middles &&
               (border == CLF_BORDER_NEAREST || border == CLF_BORDER_CONSTANT)) {
        add(&set, clamp(cells.first, -reach, length - 1 + reach),
            clamp(cells.last, -reach, length - 1 + reach));
    } else {
        add_folded(&set, cells, length, border);
    }
    return set;
}

static int64_t pad_of(const clf_resample_geometry *geometry, unsigned axis) {
    return clf_is_along(geometry, axis) ? geometry->mapping.pad : 0;
}

clf_axis_needs clf_needs_along(const clf_resample_geometry *geometry, const clf_stretch *made,
                               unsigned axis) {
    const clf_stretch held = geometry->mapping.piece[axis];
    if (clf_is_short(geometry, axis))
        return (clf_axis_needs){held, held, true};
    const int64_t length = geometry->mapping.lengths[axis], pad = pad_of(geometry, axis);
    const int64_t reach = clf_is_along(geometry, axis) ? geometry->mapping.reach : 0;
    span_set taps = {0}, places = {0};
    if (reach)
        taps = fold_cells(geometry, cells_of(geometry, made, axis), length);
    else
        add(&taps, made[axis].start, made[axis].start + made[axis].count - 1);
    for (span *own = taps.list; own < taps.list + taps.count; own++) {
        *own = (span){own->first - reach, own->last + reach};
        add_folded(&places, *own, length,
                   geometry->mapping.ends_at_middles ? CLF_BORDER_MIRROR
                                                     : geometry->mapping.border);
    }
    clf_axis_needs needs = {.is_held = true};
    for (span *own = places.list; own < places.list + places.count; own++) {
        int64_t first = phase_of(own->first - held.start, length);
        *own = (span){first, first + own->last - own->first};
        needs.is_held &= own->last < held.count;
    }
    needs.source = cover(&places, 0, length, held.count == length);
    needs.source.start = (int)phase_of(needs.source.start + held.start, length);
    needs.patch = pad ? cover(&taps, -pad, length + 2 * pad, true) : needs.source;
    return needs;
}

clf_axis_needs clf_most_needs_along(const clf_resample_geometry *geometry, const clf_stretch *made,
                                    unsigned axis) {
    if (clf_is_short(geometry, axis))
        return clf_needs_along(geometry, made, axis);
    const clf_mapping *mapping = &geometry->mapping;
    double count = 1, pad = (double)pad_of(geometry, axis);
    for (unsigned b = 0; b < geometry->dst_axes; b++)
        count += fabs(mapping->matrix[axis][b]) * (made[b].count - 1);
    /* A block that wraps has a margin at each end of both its pieces. */
    bool wraps = geometry->mapping.border == CLF_BORDER_WRAP;
    if (clf_is_along(geometry, axis))
        count = ceil(count) + 5 + 2.0 * mapping->reach * (1 + wraps);
    clf_stretch source = {0, (int)fmin(count, mapping->piece[axis].count)};
    clf_stretch patch = {0, (int)fmin(count, mapping->lengths[axis] + 2 * pad)};
    return (clf_axis_needs){source, pad > 0 ? patch : source, true};
}

bool clf_resampling_needs(const clf_resampling *how, unsigned axes, unsigned dst_axes,
                          const size_t *dst_shape, size_t *src_start, size_t *src_shape,
                          clf_error **error) {
    if (!clf_given(how, "how", error) || !clf_given(how->shape, "how->shape", error) ||
        !clf_given(dst_shape, "dst_shape", error) || !clf_given(src_start, "src_start", error) ||
        !clf_given(src_shape, "src_shape", error))
        return false;
    clf_resampling whole = *how;
    whole.src_start = NULL;
    clf_resample_geometry geometry;
    if (!clf_resample_geometry_of(&whole, (clf_shape_view){axes, how->shape},
                                  (clf_shape_view){dst_axes, dst_shape}, &geometry, error))
        return false;
    bool is_empty = !clf_stretched_elements(&geometry, geometry.mapping.made, dst_axes) ||
                    !clf_stretched_elements(&geometry, geometry.mapping.piece, axes);
    for (unsigned a = 0; a < axes; a++) {
        clf_stretch own = is_empty ? (clf_stretch){0, 0}
                                   : clf_needs_along(&geometry, geometry.mapping.made, a).source;
        src_start[a] = (size_t)own.start;
        src_shape[a] = (size_t)own.count;
    }
    return true;
}
