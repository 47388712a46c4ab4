/* A probe runs stages, and sends back only a measure of what they give. */
#ifndef CLF_OPS_FILTER_PROBE_H
#define CLF_OPS_FILTER_PROBE_H

#include "ops/filter/task.h"
#include "ops/reduce/binning.h"
#include "ops/reduce/summarizer.h"

typedef struct {
    clf_filter_task filter;
    clf_type type; /* Of what the stages give. */
    bool counts;
    clf_summarizer summarizer;
    clf_binning binning;
    char *constants;
} clf_probe;

/* Makes a probe for those statistics of the value that the recipe leaves in CLF_FILTER_RESULT. The
 * task is not sealed, and `size` is that of a struct that starts with the probe. */
clf_probe *clf_probe_new(const clf_recipe *recipe, unsigned wanted, clf_skip skip, size_t size,
                         clf_error **error);

/* The elements that those steps measure. */
size_t clf_probe_elements(const clf_probe *probe, clf_range steps);

/* A probe by itself, whose job gives a clf_summary. The task is not sealed. */
clf_task *clf_probe_summarize(const clf_recipe *recipe, unsigned wanted, clf_skip skip,
                              clf_error **error);

/* These turn the probe into a histogram: floats by the edges of their bins, and integers by their
 * keys, with 2^shift in each bin. */
bool clf_probe_count_floats(clf_probe *probe, const double *edges, size_t bins, clf_error **error);
bool clf_probe_count_keys(clf_probe *probe, uint64_t first, uint64_t last, unsigned shift,
                          clf_error **error);

void clf_probe_clear(clf_task *task);

#endif
