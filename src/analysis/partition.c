#include "analysis/partition.h"

#include "analysis/form.h"
#include "base/assert.h"

/* Runs with smaller gaps than this, or than a quarter of the pitch, move faster with the gaps. */
#define LEAST_GAP 64

static clf_range range_of(clf_byte_span span) {
    return clf_byte_span_size(span) ? (clf_range){(size_t)span.begin, (size_t)span.end}
                                    : (clf_range){0, 0};
}

/* Leaves the touch only the units that reach its hull, and one unit only what it touches. */
static void tighten(clf_touch *touch) {
    clf_wide step = clf_magnitude(touch->slope);
    clf_bounds moves = {touch->hull.begin - touch->span.end + 1,
                        touch->hull.end - touch->span.begin - 1};
    if (touch->slope < 0)
        moves = (clf_bounds){-moves.most, -moves.least};
    if (step)
        touch->units = clf_range_common(
            touch->units,
            (clf_range){(size_t)clf_wide_max(-clf_floor_divide(-moves.least, step), 0),
                        (size_t)clf_wide_max(clf_floor_divide(moves.most, step) + 1, 0)});
    touch->hull = clf_touch_span(touch, touch->units);
    if (clf_range_size(touch->units) == 1)
        touch->span = clf_byte_span_sweep(touch->hull, -touch->slope, touch->units);
}

void clf_partition_start(clf_partition *partition, size_t bytes, size_t unit_count,
                         clf_touch *touches, size_t count) {
    const clf_byte_span array = {0, (int64_t)bytes};
    *partition = (clf_partition){bytes, unit_count, .touches = touches};
    clf_byte_span hull = {0, 0};
    for (size_t i = 0; i < count; i++) {
        clf_touch touch = touches[i];
        touch.hull = clf_touch_span(&touch, touch.units);
        if (!clf_byte_span_size(touch.hull))
            continue;
        partition->reads |= touch.reads;
        partition->writes |= touch.writes;
        partition->is_opaque |= touch.is_opaque;
        partition->reach = clf_byte_span_hull(partition->reach, touch.hull);
        if (touch.hull.begin < 0 || touch.hull.end > array.end)
            touches[count + partition->overrun_count++] = touch;
        touch.hull = clf_byte_span_common(touch.hull, array);
        tighten(&touch);
        if (clf_byte_span_size(touch.hull))
            touches[partition->touch_count++] = touch;
        hull = clf_byte_span_hull(hull, touch.hull);
    }
    for (size_t i = 0; i < partition->overrun_count; i++)
        touches[partition->touch_count + i] = touches[count + i];
    partition->hull = range_of(hull);
}

static clf_stripes stripes_of(clf_byte_span window, int64_t pitch, clf_byte_span hull) {
    if (!pitch || !clf_byte_span_size(window))
        return clf_stripes_solid(range_of(clf_byte_span_common(window, hull)));
    if (clf_byte_span_size(window) >= pitch)
        return clf_stripes_solid(range_of(hull));
    clf_stripes stripes = {.pitch = (size_t)pitch,
                           .phase = (size_t)clf_modulo(window.begin, pitch),
                           .run = (size_t)clf_byte_span_size(window)};
    return clf_stripes_over(stripes, range_of(hull));
}

/* The first and the last cell take in what the window has beyond them. */
clf_stripes clf_track_stripes(const clf_track *track, clf_range units) {
    units = clf_range_common(units, track->units);
    if (!clf_range_size(units))
        return clf_stripes_solid((clf_range){0, 0});
    clf_byte_span cell = {track->base, track->base + (int64_t)clf_magnitude(track->slope)};
    clf_byte_span cells = clf_byte_span_sweep(
        cell, track->slope,
        (clf_range){units.begin - track->units.begin, units.end - track->units.begin});
    bool is_end[] = {units.begin == track->units.begin, units.end == track->units.end};
    if (is_end[track->slope < 0])
        cells.begin = track->window.begin;
    if (is_end[track->slope >= 0])
        cells.end = track->window.end;
    return stripes_of(clf_byte_span_common(cells, track->window), track->pitch, track->hull);
}

static clf_byte_span hull_of(const clf_touch *touches, size_t count, clf_range units) {
    clf_byte_span hull = {0, 0};
    for (size_t i = 0; i < count; i++)
        hull = clf_byte_span_hull(hull, clf_touch_span(&touches[i], units));
    return hull;
}

/* Beside tracks, boxes are scarce, so the first and the last run at a pitch are made whole. */
clf_stripes clf_band_stripes(const clf_partition *partition, const clf_band *band,
                             clf_range units) {
    const clf_touch *touches = partition->touches + band->first;
    clf_byte_span hull = hull_of(touches, band->count, units), window = {0, 0};
    if (!band->pitch || !clf_byte_span_size(hull))
        return clf_stripes_solid(range_of(hull));
    for (const clf_touch *touch = touches; touch < touches + band->count; touch++)
        window = clf_byte_span_hull(
            window, clf_byte_span_sweep((clf_byte_span){touch->phase, touch->phase + touch->run},
                                        touch->slope, clf_range_common(units, touch->units)));
    int64_t run = clf_byte_span_size(window), gap = band->pitch - run;
    if (gap > 0 && partition->track_count) {
        int64_t first = clf_modulo(hull.begin - window.begin, band->pitch);
        int64_t last = clf_modulo(hull.end - 1 - window.begin, band->pitch);
        hull.begin -= first < run ? first : 0;
        hull.end += last < run ? run - 1 - last : 0;
    }
    hull = clf_byte_span_common(
        hull, (clf_byte_span){(int64_t)partition->hull.begin, (int64_t)partition->hull.end});
    if (!partition->track_count && (gap < LEAST_GAP || gap < band->pitch / 4))
        return clf_stripes_solid(range_of(hull));
    return stripes_of(window, band->pitch, hull);
}

/* Solid bands may overlap, and then become one box. */
static void add_boxes(clf_region *region, clf_stripes stripes) {
    for (clf_byte_box box; clf_stripes_take_box(&stripes, &box);) {
        unsigned kept = 0;
        for (unsigned i = 0; i < region->count; i++) {
            clf_range a = clf_box_hull(&region->boxes[i]), b = clf_box_hull(&box);
            if (clf_box_levels(&region->boxes[i]) || clf_box_levels(&box) || a.begin > b.end ||
                b.begin > a.end)
                region->boxes[kept++] = region->boxes[i];
            else
                box = clf_box_of(clf_range_hull(a, b));
        }
        CLF_ASSERT(kept < CLF_MAX_BOXES);
        region->count = kept + 1;
        for (; kept && region->boxes[kept - 1].offset > box.offset; kept--)
            region->boxes[kept] = region->boxes[kept - 1];
        region->boxes[kept] = box;
    }
}

clf_region clf_partition_owned(const clf_partition *partition, clf_range units) {
    clf_region region = {0};
    for (unsigned i = 0; i < partition->track_count; i++)
        add_boxes(&region, clf_track_stripes(&partition->tracks[i], units));
    return region;
}

/* A run that advances never goes back at either end, so that a stream is read only once. */
clf_region clf_partition_touched(const clf_partition *partition, clf_range units) {
    if (partition->is_whole)
        return clf_region_of(partition->hull);
    if (!partition->track_count && clf_partition_advances(partition)) {
        const clf_touch *touches = partition->touches;
        clf_byte_span later =
            hull_of(touches, partition->touch_count, (clf_range){units.begin, SIZE_MAX});
        clf_byte_span earlier = hull_of(touches, partition->touch_count, (clf_range){0, units.end});
        return clf_region_of(range_of(clf_byte_span_size(later) && clf_byte_span_size(earlier)
                                          ? (clf_byte_span){later.begin, earlier.end}
                                          : (clf_byte_span){0, 0}));
    }
    clf_region region = clf_partition_owned(partition, units);
    for (unsigned i = 0; i < partition->band_count; i++)
        add_boxes(&region, clf_band_stripes(partition, &partition->bands[i], units));
    return region;
}

clf_byte_span clf_partition_reach(const clf_partition *partition, clf_range units) {
    return partition->is_whole ? partition->reach
                               : hull_of(partition->touches + partition->touch_count,
                                         partition->overrun_count, units);
}

bool clf_partition_is_run(const clf_partition *partition) {
    return partition->is_whole ||
           (partition->track_count + partition->band_count <= 1 &&
            !(partition->track_count ? partition->tracks->pitch : partition->bands->pitch));
}

bool clf_partition_advances(const clf_partition *partition) {
    if (partition->is_whole || !clf_partition_is_run(partition))
        return false;
    return partition->track_count
               ? partition->tracks->slope > 0
               : clf_main_slope(partition->touches, partition->touch_count, &(clf_range){0}) > 0;
}

int64_t clf_main_slope(const clf_touch *touches, size_t count, clf_range *units) {
    const clf_touch *main_touch = NULL;
    for (const clf_touch *touch = touches; touch < touches + count; touch++) {
        bool is_longer =
            !main_touch || clf_range_size(touch->units) > clf_range_size(main_touch->units);
        if (!main_touch || (!touch->slope == !main_touch->slope ? is_longer : touch->slope != 0))
            main_touch = touch;
    }
    *units = main_touch ? main_touch->units : (clf_range){0, 1};
    return main_touch ? main_touch->slope : 0;
}

clf_range clf_partition_sample(const clf_partition *partition, size_t parts) {
    clf_range units;
    clf_main_slope(partition->touches, partition->touch_count, &units);
    size_t count = clf_max(clf_range_size(units) / parts, 1);
    size_t first = units.begin + (clf_range_size(units) - count) / 2;
    return (clf_range){first, first + count};
}

/* The hull of all that units touch or own, each moved back by its multiple of the slope.
 *
 * A touch that is clamped at one end of `all` stays behind as the units go on. It is left out on
 * that side, and `*edge` is raised to the size of any tile that starts with it. */
static clf_byte_span offsets_from_slope(const clf_partition *partition, int64_t slope,
                                        clf_byte_span all, int64_t *edge) {
    clf_byte_span offsets = {INT64_MAX / 2, INT64_MIN / 2};
    for (size_t i = 0; i < partition->touch_count + partition->overrun_count; i++) {
        const clf_touch *touch = &partition->touches[i];
        clf_byte_span own = clf_byte_span_sweep(touch->span, touch->slope - slope, touch->units);
        int64_t drift = clf_byte_span_size(own) - clf_byte_span_size(touch->span);
        int64_t to_end = all.end - touch->hull.begin, from_start = touch->hull.end - all.begin;
        offsets.begin = to_end < drift ? offsets.begin : clf_least(offsets.begin, own.begin);
        offsets.end = from_start < drift ? offsets.end : clf_most(offsets.end, own.end);
        *edge = clf_most(
            *edge, clf_most(to_end < drift ? to_end : 0, from_start < drift ? from_start : 0));
    }
    for (const clf_track *track = partition->tracks;
         track < partition->tracks + partition->track_count; track++) {
        clf_byte_span cell = {track->base, track->base + (int64_t)clf_magnitude(track->slope)};
        clf_range first = {track->units.begin, track->units.begin + 1};
        clf_byte_span cells =
            clf_byte_span_sweep(cell, track->slope, (clf_range){0, clf_range_size(track->units)});
        cell.begin -= clf_most(cells.begin - track->window.begin, 0);
        cell.end += clf_most(track->window.end - cells.end, 0);
        clf_byte_span own = track->slope == slope && !track->pitch
                                ? clf_byte_span_sweep(cell, -slope, first)
                                : clf_byte_span_sweep(track->hull, -slope, track->units);
        offsets =
            (clf_byte_span){clf_least(offsets.begin, own.begin), clf_most(offsets.end, own.end)};
    }
    return offsets;
}

clf_cost clf_partition_cost(const clf_partition *partition) {
    int64_t slope = clf_main_slope(partition->touches, partition->touch_count, &(clf_range){0});
    clf_byte_span reach =
        clf_byte_span_hull(partition->reach, (clf_byte_span){(int64_t)partition->hull.begin,
                                                             (int64_t)partition->hull.end});
    size_t all = (size_t)clf_byte_span_size(reach);
    if (partition->is_whole)
        return (clf_cost){.fixed = clf_range_size(partition->hull),
                          .unused = all - clf_range_size(partition->hull)};
    size_t step = clf_magnitude(slope);
    int64_t edge = 0;
    clf_byte_span offsets = offsets_from_slope(partition, slope, reach, &edge);
    size_t one = (size_t)clf_most(clf_byte_span_size(offsets), edge);
    one +=
        partition->track_count && partition->band_count ? 2 * (size_t)partition->bands->pitch : 0;
    bool is_bounded = one < all;
    if (clf_partition_is_run(partition))
        return is_bounded ? (clf_cost){clf_less(one, step), .per_step = step}
                          : (clf_cost){.fixed = all};
    clf_range sample = clf_partition_sample(partition, 16);
    clf_region region = clf_partition_touched(partition, sample);
    step = clf_max(step, clf_region_size(&region) / clf_max(clf_range_size(sample), 1));
    return (clf_cost){.per_step = step, .unused = clf_less(clf_min(one, all), step)};
}
