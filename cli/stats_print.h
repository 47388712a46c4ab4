/* The output of `stats`. Every number reads back as the value that was found. */
#ifndef CLI_STATS_PRINT_H
#define CLI_STATS_PRINT_H

#include "failure.h"

#include <clfleet/reductions.h>

typedef struct {
    const clf_summary *summary; /* It has every statistic. */
    clf_type type;
    bool is_empty;
    size_t bins; /* Or 0. */
    const double *edges;
    const uint64_t *counts;
} stats_results;

bool print_stats(const stats_results *results, bool as_json, GError **error);

#endif
