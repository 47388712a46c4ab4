/* The pass that counts packed elements into bins, in any buffer of a tile. */
#ifndef CLF_OPS_REDUCE_BINNING_H
#define CLF_OPS_REDUCE_BINNING_H

#include "ops/reduce/columns.h"

/* It must live as long as the task. */
typedef struct {
    clf_type type;
    clf_histogram_frame frame;
    bool has_ranges;
    /* The least key of each bin that any element could reach, and then 0. Or else the number of
     * ranges, and then the words of each. */
    void *table;
    size_t table_bytes;
    clf_argument arguments[5];
} clf_binning;

/* Fails unless a histogram can have so many bins. */
bool clf_binning_check_count(size_t bins, clf_error **error);

/* The `bins` + 1 edges are in order. The pass reads the buffer `source`, and finds the table in the
 * task's constants, `table_offset` bytes in. That is a multiple of 8. */
bool clf_binning_init(clf_binning *binning, clf_type type, const double *edges, size_t bins,
                      unsigned source, size_t table_offset, clf_error **error);

/* Likewise for the integers whose keys are `first` to `last`, with 2^shift in each bin. */
bool clf_binning_init_keys(clf_binning *binning, clf_type type, uint64_t first, uint64_t last,
                           unsigned shift, unsigned source, size_t table_offset, clf_error **error);

/* Likewise for ranges that clf_count_ranges has checked. */
bool clf_binning_init_ranges(clf_binning *binning, clf_type type, const uint64_t *ranges,
                             size_t count, unsigned source, clf_error **error);

void clf_binning_clear(clf_binning *binning);

void clf_binning_program(const clf_binning *binning, const clf_traits *device,
                         clf_program_source *program);

/* These set the cost of the partial, and its size. */
void clf_binning_costs(const clf_binning *binning, clf_variant *variant);
void clf_binning_plan(const clf_binning *binning, clf_tile_plan *plan);

/* Fills in all of the pass but its program, for at least one element. */
void clf_binning_pass(const clf_binning *binning, const clf_traits *device, clf_stretch stretch,
                      clf_pass *pass);

/* Adds a tile's partial to a count for each bin. */
void clf_binning_add(const clf_binning *binning, const void *partial, uint64_t *counts);

#endif
