/* The pass from which Python's percentiles are found. */
#ifndef CLF_OPS_REDUCE_HISTOGRAM_H
#define CLF_OPS_REDUCE_HISTOGRAM_H

#include <clfleet/reductions.h>

/* As clf_histogram, with the counters of clf_binning_init_ranges. `counts` is of u64, and has one
 * element for each counter, of which there are at most CLF_MAX_BINS + 2. */
clf_launch *clf_count_ranges(const clf_array *src, clf_array *counts, const uint64_t *ranges,
                             size_t count, clf_error **error);

#endif
