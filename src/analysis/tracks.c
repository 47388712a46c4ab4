#include "analysis/tracks.h"

#include "analysis/bands.h"
#include "analysis/form.h"
#include "analysis/pitches.h"

#include <stdlib.h>

static const clf_range every_unit = {0, SIZE_MAX};

/* Each track has consecutive touches, up to its end. */
typedef struct {
    clf_partition *partition;
    size_t ends[CLF_MAX_BOXES];
    bool spares_idle_units; /* No track spans units that write nothing, as a pivot row's does. */
} layout;

static clf_track one_cell_track(clf_range units, clf_byte_span hull) {
    return (clf_track){units, hull.begin, clf_byte_span_size(hull), .window = hull, .hull = hull};
}

static bool fit_at_pitch(const clf_touch *touches, size_t count, int64_t pitch, clf_track *track) {
    int64_t slope = touches->slope, step = (int64_t)clf_magnitude(slope);
    int64_t start = clf_touch_window(touches, pitch).begin;
    clf_byte_span cell = {0, 0};
    *track = (clf_track){touches->units, .slope = slope, .pitch = pitch};
    for (const clf_touch *touch = touches; touch < touches + count; touch++) {
        if (touch->slope != slope && clf_range_size(touch->units) > 1)
            return false;
        clf_byte_span window = clf_touch_window_near(touch, pitch, start, slope);
        cell = clf_byte_span_hull(cell,
                                  clf_byte_span_sweep(window, touch->slope - slope, touch->units));
        track->window = clf_byte_span_hull(track->window,
                                           clf_byte_span_sweep(window, touch->slope, touch->units));
        track->hull = clf_byte_span_hull(track->hull, touch->hull);
        track->units = clf_range_hull(track->units, touch->units);
    }
    if (!step || clf_byte_span_size(cell) > step ||
        (pitch && clf_byte_span_size(track->window) > pitch))
        return false;
    /* Cells that are the array's rows are divided as its other jobs, and its stream, would be. */
    int64_t row = cell.begin - clf_modulo(cell.begin, step);
    track->base = (cell.end <= row + step ? row : cell.begin) + slope * (int64_t)track->units.begin;
    track->window = pitch ? track->window : track->hull;
    return true;
}

/* The first touch gives the slope. */
static bool fit(const clf_touch *touches, size_t count, clf_track *track) {
    if (fit_at_pitch(touches, count, 0, track))
        return true;
    int64_t pitches[CLF_MAX_PITCHES];
    unsigned pitch_count = clf_find_pitches(touches, count, touches->slope, pitches);
    for (unsigned i = 0; i < pitch_count; i++)
        if (fit_at_pitch(touches, count, pitches[i], track))
            return true;
    clf_range units = touches->units;
    clf_byte_span hull = {0, 0};
    for (size_t i = 0; i < count; i++) {
        units = clf_range_hull(units, touches[i].units);
        hull = clf_byte_span_hull(hull, touches[i].hull);
    }
    *track = one_cell_track(units, hull);
    return clf_range_size(units) == 1;
}

static void move_touch(clf_touch *touches, size_t from, size_t to) {
    clf_touch moved = touches[from];
    for (; from > to; from--)
        touches[from] = touches[from - 1];
    for (; from < to; from++)
        touches[from] = touches[from + 1];
    touches[to] = moved;
}

static size_t end_before(const layout *all, unsigned track) {
    return track ? all->ends[track - 1] : 0;
}

/* The track may be the next that is not in use. */
static bool add_to_track(layout *all, unsigned track, size_t touch) {
    clf_partition *partition = all->partition;
    size_t first = end_before(all, track);
    size_t end = track < partition->track_count ? all->ends[track] : first;
    clf_range units = partition->touches[touch].units, own = partition->tracks[track].units;
    if (all->spares_idle_units && end > first && (units.begin > own.end || units.end < own.begin))
        return false;
    clf_track fitted;
    move_touch(partition->touches, touch, end);
    if (!fit(partition->touches + first, end + 1 - first, &fitted)) {
        move_touch(partition->touches, end, touch);
        return false;
    }
    if (track == partition->track_count)
        all->ends[partition->track_count++] = first;
    partition->tracks[track] = fitted;
    for (unsigned i = track; i < partition->track_count; i++)
        all->ends[i]++;
    return true;
}

static clf_conflict place_writes(layout *all) {
    clf_partition *partition = all->partition;
    for (size_t i = 0; i < partition->touch_count && partition->touches[i].writes; i++) {
        unsigned track = 0, tracks = (unsigned)clf_min(partition->track_count + 1, CLF_MAX_BOXES);
        while (track < tracks && !add_to_track(all, track, i))
            track++;
        clf_track alone;
        if (track < tracks)
            continue;
        if (partition->touches[i].is_opaque)
            return CLF_CONFLICT_SCATTERED;
        return fit(&partition->touches[i], 1, &alone) ? CLF_CONFLICT_IRREGULAR
                                                      : CLF_CONFLICT_OVERLAP;
    }
    return CLF_CONFLICT_NONE;
}

static bool tracks_meet(const clf_partition *partition) {
    for (unsigned i = 0; i < partition->track_count; i++)
        for (unsigned j = 0; j < i; j++)
            if (clf_stripes_meet(clf_track_stripes(&partition->tracks[i], every_unit),
                                 clf_track_stripes(&partition->tracks[j], every_unit)))
                return true;
    return false;
}

/* A read that meets a track must be of the unit's own cell. The track may grow by that, and meet
 * reads that it did not before. */
static bool place_reads(layout *all) {
    clf_partition *partition = all->partition;
    for (size_t i = end_before(all, partition->track_count); i < partition->touch_count;) {
        clf_band alone = {i, 1, partition->touches[i].pitch};
        clf_stripes stripes = clf_band_stripes(partition, &alone, every_unit);
        unsigned track = 0;
        while (track < partition->track_count &&
               !clf_stripes_meet(stripes, clf_track_stripes(&partition->tracks[track], every_unit)))
            track++;
        if (track < partition->track_count && !add_to_track(all, track, i))
            return false;
        i = track < partition->track_count ? end_before(all, partition->track_count) : i + 1;
    }
    return !tracks_meet(partition);
}

/* A tile's part of a striped track is cut short only where the hull ends within the window. */
static unsigned boxes_of(const clf_track *track) {
    if (!track->pitch)
        return 1;
    int64_t first = clf_modulo(track->hull.begin - track->window.begin, track->pitch);
    int64_t end = clf_modulo(track->hull.end - track->window.begin, track->pitch);
    int64_t run = clf_byte_span_size(track->window);
    return 1U + (first && first < run) + (end && end < run);
}

/* Writes come first, and of those the ones that most units make. */
static int by_weight(const void *a, const void *b) {
    const clf_touch *first = a, *second = b;
    size_t x = clf_range_size(first->units), y = clf_range_size(second->units);
    if (first->writes != second->writes)
        return second->writes - first->writes;
    if (x != y)
        return x < y ? 1 : -1;
    return (first->hull.begin > second->hull.begin) - (first->hull.begin < second->hull.begin);
}

static clf_conflict lay_out(clf_partition *partition, bool spares_idle_units) {
    layout all = {partition, .spares_idle_units = spares_idle_units};
    partition->track_count = 0;
    qsort(partition->touches, partition->touch_count, sizeof *partition->touches, by_weight);
    clf_conflict conflict = place_writes(&all);
    if (conflict || tracks_meet(partition))
        return conflict ? conflict : CLF_CONFLICT_OVERLAP;
    if (!place_reads(&all))
        return CLF_CONFLICT_DEPENDENCE;
    unsigned boxes = 0;
    for (unsigned i = 0; i < partition->track_count; i++)
        boxes += boxes_of(&partition->tracks[i]);
    return boxes <= CLF_MAX_BOXES &&
                   clf_band_beside_tracks(partition, end_before(&all, partition->track_count),
                                          CLF_MAX_BOXES - boxes)
               ? CLF_CONFLICT_NONE
               : CLF_CONFLICT_IRREGULAR;
}

clf_conflict clf_find_tracks(clf_partition *partition) {
    clf_conflict conflict = lay_out(partition, false);
    return conflict == CLF_CONFLICT_DEPENDENCE && !lay_out(partition, true) ? CLF_CONFLICT_NONE
                                                                            : conflict;
}

void clf_track_as_whole(clf_partition *partition) {
    clf_byte_span written = {0, 0};
    for (size_t i = 0; i < partition->touch_count; i++)
        if (partition->touches[i].writes)
            written = clf_byte_span_hull(written, partition->touches[i].hull);
    partition->is_whole = true;
    partition->unit_count = 1;
    partition->band_count = 0;
    partition->track_count = clf_byte_span_size(written) > 0;
    partition->tracks[0] = one_cell_track((clf_range){0, 1}, written);
}

void clf_track_widen(clf_partition *partition, bool fully) {
    clf_track *track = partition->tracks;
    clf_byte_span array = {0, (int64_t)partition->bytes}, hull = array;
    int64_t step = (int64_t)clf_magnitude(track->slope);
    if (partition->is_whole) {
        partition->track_count = partition->bytes > 0;
        *track = one_cell_track((clf_range){0, 1}, array);
    } else if (partition->track_count != 1 || !clf_partition_is_run(partition) ||
               (clf_wide)step * partition->unit_count > CLF_FAR) {
        return;
    }
    track->base -= track->slope * (int64_t)track->units.begin;
    track->units = (clf_range){0, partition->unit_count};
    if (!fully && !partition->is_whole) {
        clf_byte_span cell = {track->base - step, track->base + 2 * step};
        hull = clf_byte_span_common(clf_byte_span_sweep(cell, track->slope, track->units), array);
    }
    track->window = track->hull = hull;
    partition->hull = (clf_range){(size_t)hull.begin, (size_t)hull.end};
}
