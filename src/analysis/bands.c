#include "analysis/bands.h"

#include "analysis/form.h"
#include "analysis/pitches.h"

#include <stdlib.h>

/* Bands are compared on a tile of this part of the range. */
#define SAMPLE_PARTS 16

/* The most boxes that a part of the stripes takes. */
static unsigned count_boxes(clf_stripes stripes) {
    unsigned count = 0;
    for (clf_byte_box box; clf_stripes_take_box(&stripes, &box);)
        count++;
    return count;
}

bool clf_stripes_meet(clf_stripes a, clf_stripes b) {
    clf_stripes common;
    return clf_intersection_next(&(clf_intersection){.a = a, .b = b}, &common);
}

/* The slope that most units have, and those units. */
typedef struct {
    int64_t slope;
    clf_range units;
} main_motion;

/* A touch that many units make at a slope of its own, as of a pivot row, crosses the others. */
static bool crosses(const clf_touch *touch, const main_motion *majority) {
    return touch->slope != majority->slope &&
           clf_range_size(touch->units) > clf_max(clf_range_size(majority->units) / 2, 2);
}

static clf_byte_span offsets_of(const clf_touch *touch, const main_motion *majority) {
    return crosses(touch, majority)
               ? touch->hull
               : clf_byte_span_sweep(touch->span, touch->slope - majority->slope, touch->units);
}

static int by_offset(const void *a, const void *b, void *majority) {
    int64_t first = offsets_of(a, majority).begin, second = offsets_of(b, majority).begin;
    int order = crosses(a, majority) - crosses(b, majority);
    return order ? order : (first > second) - (first < second);
}

static bool starts_band(const clf_partition *partition, size_t touch) {
    for (unsigned i = 0; i < partition->band_count; i++)
        if (partition->bands[i].first == touch)
            return true;
    return false;
}

/* Returns the touch that has the widest gap before it in its band, if that is wider than `least`.
 * Otherwise 0. */
static size_t find_gap(const clf_partition *partition, const main_motion *majority, int64_t least) {
    size_t found = 0;
    const clf_touch *touches = partition->touches;
    clf_byte_span before = {0, 0};
    for (size_t i = partition->bands->first; i < partition->touch_count; i++) {
        clf_byte_span own = offsets_of(&touches[i], majority);
        if (starts_band(partition, i)) {
            before = own;
            continue;
        }
        int64_t gap = crosses(&touches[i], majority) == crosses(&touches[i - 1], majority)
                          ? own.begin - before.end
                          : INT64_MAX;
        found = gap > least ? i : found;
        least = clf_most(least, gap);
        before = clf_byte_span_hull(before, own);
    }
    return found;
}

static void set_one_band(clf_partition *partition, size_t first, int64_t pitch) {
    partition->bands[0] = (clf_band){first, partition->touch_count - first, pitch};
    partition->band_count = partition->bands->count > 0;
}

/* Parts the touches at their widest gaps. */
static void set_solid_bands(clf_partition *partition, size_t first, unsigned most, int64_t gap) {
    main_motion majority;
    clf_touch *touches = partition->touches + first;
    set_one_band(partition, first, 0);
    majority.slope = clf_main_slope(touches, partition->bands->count, &majority.units);
    qsort_r(touches, partition->bands->count, sizeof *touches, by_offset, &majority);
    for (size_t at; partition->band_count < most && (at = find_gap(partition, &majority, gap));) {
        clf_band *band = partition->bands;
        while (at < band->first || at >= band->first + band->count)
            band++;
        partition->bands[partition->band_count++] =
            (clf_band){at, band->first + band->count - at, 0};
        band->count = at - band->first;
    }
}

/* Each touch is given the band's pitch in place of its own, and a run that holds it at that. */
static void set_striped_band(clf_partition *partition, size_t first, int64_t slope, int64_t pitch) {
    set_one_band(partition, first, pitch);
    clf_touch *touches = partition->touches + first, *end = touches + partition->bands->count;
    const clf_touch *lead = touches;
    while (lead->slope != slope)
        lead++;
    int64_t start = clf_touch_window(lead, pitch).begin;
    for (clf_touch *touch = touches; touch < end; touch++) {
        clf_byte_span window = clf_touch_window_near(touch, pitch, start, slope);
        touch->pitch = pitch;
        touch->phase = window.begin;
        touch->run = clf_byte_span_size(window);
    }
}

static size_t sample_bytes(const clf_partition *partition, size_t parts) {
    clf_region region = clf_partition_touched(partition, clf_partition_sample(partition, parts));
    return clf_region_size(&region);
}

void clf_band_as_one(clf_partition *partition) {
    set_one_band(partition, 0, 0);
}

/* One run can stream, so it is kept unless it is a good part of the array. */
void clf_band_input(clf_partition *partition) {
    int64_t slope = clf_main_slope(partition->touches, partition->touch_count, &(clf_range){0});
    size_t all = clf_range_size(partition->hull), step = clf_magnitude(slope);
    clf_band_as_one(partition);
    partition->is_whole = !slope;
    if (!slope || clf_partition_cost(partition).fixed <= all / 4)
        return;
    int64_t pitches[CLF_MAX_PITCHES];
    unsigned count = clf_find_pitches(partition->touches, partition->touch_count, slope, pitches);
    set_solid_bands(partition, 0, CLF_MAX_BOXES, 2 * (int64_t)step);
    size_t solid = sample_bytes(partition, SAMPLE_PARTS);
    for (unsigned i = 0; i < count; i++) {
        set_striped_band(partition, 0, slope, pitches[i]);
        if (sample_bytes(partition, SAMPLE_PARTS) < solid - solid / 4)
            return;
    }
    if (count)
        set_solid_bands(partition, 0, CLF_MAX_BOXES, 2 * (int64_t)step);
    partition->is_whole = clf_less(sample_bytes(partition, SIZE_MAX), step) >= all - all / 8;
}

static bool fits_beside_tracks(const clf_partition *partition, unsigned boxes) {
    const clf_range all = {0, SIZE_MAX};
    for (const clf_band *band = partition->bands; band < partition->bands + partition->band_count;
         band++) {
        clf_stripes stripes = clf_band_stripes(partition, band, all);
        /* Where the band as a whole is solid, a tile's part may be cut short at both ends. */
        if (band->pitch &&
            (clf_stripes_have_gaps(&stripes) ? count_boxes(stripes) : CLF_MAX_BOXES) > boxes)
            return false;
        for (unsigned i = 0; i < partition->track_count; i++)
            if (clf_stripes_meet(stripes, clf_track_stripes(&partition->tracks[i], all)))
                return false;
    }
    return true;
}

bool clf_band_beside_tracks(clf_partition *partition, size_t first, unsigned boxes) {
    size_t count = partition->touch_count - first;
    if (!count || !boxes)
        return !count;
    const clf_touch *touches = partition->touches + first;
    int64_t slope = clf_main_slope(touches, count, &(clf_range){0}), pitches[CLF_MAX_PITCHES];
    unsigned pitch_count = clf_find_pitches(touches, count, slope, pitches);
    set_solid_bands(partition, first, boxes, 0);
    bool fits = fits_beside_tracks(partition, boxes);
    for (unsigned i = 0; !fits && i < pitch_count; i++) {
        set_striped_band(partition, first, slope, pitches[i]);
        fits = fits_beside_tracks(partition, boxes);
    }
    return fits;
}
