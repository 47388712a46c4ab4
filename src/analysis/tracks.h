/* Proving that each written byte has one unit for its owner, which alone touches it. */
#ifndef CLF_ANALYSIS_TRACKS_H
#define CLF_ANALYSIS_TRACKS_H

#include "analysis/partition.h"

/* What keeps an array's tiles from running apart. */
typedef enum {
    CLF_CONFLICT_NONE,
    CLF_CONFLICT_SCATTERED,  /* Where they write is opaque. */
    CLF_CONFLICT_OVERLAP,    /* They may write the same bytes. */
    CLF_CONFLICT_DEPENDENCE, /* One may read what another writes. */
    CLF_CONFLICT_IRREGULAR,  /* A region can't describe what one touches. */
} clf_conflict;

/* Sets the tracks of an array that is written, and bands for its other touches. */
clf_conflict clf_find_tracks(clf_partition *partition);

/* Makes it whole, for a launch of one tile, with one track for the hull of the writes. */
void clf_track_as_whole(clf_partition *partition);

/* Grows a lone solid track over the bytes at the array's ends that nothing touches. Unless `fully`,
 * the first and the last cell grow only by about their own size. */
void clf_track_widen(clf_partition *partition, bool fully);

#endif
