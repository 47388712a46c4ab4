/* The values that stages read and make, and where each is kept while a tile runs. */
#ifndef CLF_OPS_FILTER_VALUES_H
#define CLF_OPS_FILTER_VALUES_H

#include "ops/filter/geometry.h"

#include <limits.h>

#define CLF_NO_BUFFER UINT_MAX

/* Whole slices are read and written where they are. A block is first copied out of them. */
typedef enum {
    CLF_IN_SLICES,
    CLF_IN_BLOCKS,
} clf_tile_layout;

typedef struct {
    clf_type type;
    size_t width; /* Its elements for each of the geometry's: the channels that gray joins, or 1. */
    unsigned buffer; /* The tile's buffer that it comes from or goes to, or CLF_NO_BUFFER. */
    bool is_input;
    /* If it is broadcast: its own elements from the first axis that it lacks on, and the outputs'.
     */
    size_t inner, outer;

    /* How far beyond a tile's own elements it is needed: in slices, and within one along y and x.
     */
    size_t halo[3];
    unsigned last_use; /* The last stage that needs it, or UINT_MAX for a result. */
    unsigned slots[2]; /* For each layout, if it is then in scratch memory. */
} clf_stage_value;

static inline bool clf_value_is_scratch(const clf_stage_value *value, clf_tile_layout layout) {
    return layout == CLF_IN_BLOCKS || value->buffer == CLF_NO_BUFFER;
}

/* Adds up the halos along each path, and gives values whose lives do not meet the same slot. */
void clf_values_settle(clf_stage_value *values, unsigned value_count, const clf_stage *stages,
                       unsigned stage_count, unsigned slot_counts[2]);

#endif
