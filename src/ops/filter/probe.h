/* A probe runs the first steps of a chain, and sends back only a measure of what they give. */
#ifndef CLF_OPS_FILTER_PROBE_H
#define CLF_OPS_FILTER_PROBE_H

#include "ops/filter/chain.h"
#include "ops/reduce/binning.h"
#include "ops/reduce/summarizer.h"

/* Its task has the chain's arrays, but leaves `dst` alone. */
typedef struct {
    clf_filter_task filter;
    clf_type type; /* Of what the steps give. */
    bool counts;
    clf_summarizer summarizer;
    clf_binning binning;
    char *constants;
} clf_probe;

/* Makes a probe that finds the least and greatest finite values. The task is not sealed, and `size`
 * is that of a struct that starts with the probe. */
clf_probe *clf_probe_new(const clf_chain *chain, unsigned steps, const clf_array *src,
                         const clf_array *dst, size_t size, clf_error **error);

/* These turn the probe into a histogram: floats by the edges of their bins, and integers by their
 * keys, with 2^shift in each bin. */
bool clf_probe_count_floats(clf_probe *probe, const double *edges, size_t bins, clf_error **error);
bool clf_probe_count_keys(clf_probe *probe, uint64_t first, uint64_t last, unsigned shift,
                          clf_error **error);

void clf_probe_clear(clf_task *task);

#endif
