/* How one array is shared among a launch's tiles: what each of them is sent, and what it owns.
 *
 * A tile's regions hold all that it touches, and perhaps more. More units never have less. */
#ifndef CLF_ANALYSIS_PARTITION_H
#define CLF_ANALYSIS_PARTITION_H

#include "analysis/touches.h"
#include "plan/region.h"
#include "plan/stripes.h"
#include "plan/tiling.h"

/* Written bytes, in a cell for each unit. The first unit's cell is |slope| bytes from `base`, and
 * each next one's is `slope` further, as far as they lie in the window. If there is a pitch, all of
 * that recurs at it throughout the hull, and the window is no wider. So no two cells meet:
 *
 *     [ 0 | 1 | 2 ]      [ 0 | 1 | 2 ]      [ 0 | 1
 *     <- window -->
 *     <----- pitch ----->
 *     <------------------- hull ------------------>
 */
typedef struct {
    clf_range units;
    int64_t base, slope, pitch;
    clf_byte_span window, hull;
} clf_track;

/* Consecutive touches, of which a tile gets one run, or one run at each pitch. */
typedef struct {
    size_t first, count;
    int64_t pitch;
} clf_band;

typedef struct {
    size_t bytes, unit_count;
    bool reads, writes, is_opaque;
    clf_range hull;      /* Of any tile's regions. */
    clf_byte_span reach; /* Likewise, with the overruns that get pads. */

    bool is_whole;       /* Every tile gets the hull. */
    bool is_filled;      /* All that tiles own is surely written, and nothing is read before. */
    clf_merging merging; /* If it has bytes, each tile writes a private copy of its bands. */

    /* No band meets a track, and no track another. */
    unsigned track_count, band_count;
    clf_track tracks[CLF_MAX_BOXES];
    clf_band bands[CLF_MAX_BOXES];

    /* The first lie within the array, and the rest are those that pass its ends. */
    size_t touch_count, overrun_count;
    clf_touch *touches;
} clf_partition;

/* Starts a partition that has no tracks or bands, and takes over the touches, which have room for
 * as many again. */
void clf_partition_start(clf_partition *partition, size_t bytes, size_t unit_count,
                         clf_touch *touches, size_t count);

/* What those units have of a track or a band. */
clf_stripes clf_track_stripes(const clf_track *track, clf_range units);
clf_stripes clf_band_stripes(const clf_partition *partition, const clf_band *band, clf_range units);

/* What a tile alone writes, and all that it touches. */
clf_region clf_partition_owned(const clf_partition *partition, clf_range units);
clf_region clf_partition_touched(const clf_partition *partition, clf_range units);

/* The hull of what a tile may touch outside the array, as well as within. */
clf_byte_span clf_partition_reach(const clf_partition *partition, clf_range units);

/* Whether every tile touches one run, and whether that also moves on from each tile to the next. */
bool clf_partition_is_run(const clf_partition *partition);
bool clf_partition_advances(const clf_partition *partition);

/* The slope of the touch that most units have, and those units. */
int64_t clf_main_slope(const clf_touch *touches, size_t count, clf_range *units);

/* Some units in the middle of those: one of `parts`, and at least one. */
clf_range clf_partition_sample(const clf_partition *partition, size_t parts);

/* A bound on the hull of a tile's region and its reach, where a step is a unit. */
clf_cost clf_partition_cost(const clf_partition *partition);

#endif
