/* The passes that number the roots of a forest (forest.cl). */
#ifndef CLF_OPS_SEGMENT_FOREST_H
#define CLF_OPS_SEGMENT_FOREST_H

#include "ops/segment/bands.h"
#include "ops/segment/counts.h"

/* The counts are in the first scratch buffer, which has so many bytes for each band. */
size_t clf_forest_count_bytes(size_t chunks);

clf_count_frame clf_forest_counts(size_t chunks, const clf_tile_plan *plan);

/* Appends them. Each band's count is then its number of roots, or if `through_bands` the number in
 * the tile's earlier bands. */
void clf_forest_scan(clf_tile_plan *plan, const clf_traits *device, clf_count_frame counts,
                     bool through_bands);

#endif
