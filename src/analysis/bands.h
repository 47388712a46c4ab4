/* Gathering touches that need no owner into bands. */
#ifndef CLF_ANALYSIS_BANDS_H
#define CLF_ANALYSIS_BANDS_H

#include "analysis/partition.h"

/* For an array that is only read: the bands that move least, or else the whole of it. */
void clf_band_input(clf_partition *partition);

/* Gives all the touches one solid band. */
void clf_band_as_one(clf_partition *partition);

/* For the touches from `first` on, which no track has. Returns false unless their bands meet no
 * track, and take no more than so many boxes. */
bool clf_band_beside_tracks(clf_partition *partition, size_t first, unsigned boxes);

bool clf_stripes_meet(clf_stripes a, clf_stripes b);

#endif
