/* The rounds of a watershed, in each of which the devices find the basins of every band or block
 * (basins.cl). */
#ifndef CLF_OPS_SEGMENT_BASINS_H
#define CLF_OPS_SEGMENT_BASINS_H

#include "ops/segment/bands.h"
#include "ops/segment/flood.h"

/* The first three are read with a halo, and in a block so are the markers. */
enum {
    CLF_IMAGE,
    CLF_TIES,
    CLF_MASK,
    CLF_MARKERS,
    CLF_FLOODED,
    CLF_ROLES
};

/* An array that is not there has no storage. */
typedef struct {
    clf_array arrays[CLF_ROLES];
    /* Those that `arrays` stand in for, and that are still to be copied: a reader before the next
     * round, and a writer after the last. */
    clf_array streams[CLF_ROLES];
    unsigned axes, connectivity;
} clf_basin_request;

typedef struct {
    clf_band_task base; /* If there are blocks, its bands only give their largest shape. */
    clf_basin_request asked;
    clf_seam_layout seams;
    unsigned operands[CLF_ROLES], images; /* A role that was not given has the image's operand. */
    double ridges;                        /* That the first round expects for each element. */
    size_t entries;                       /* That each step has room for in it. */
    clf_table_starts table;
    clf_argument arguments[17];
} clf_basin_task;

/* The round that sends back ridges, of which it expects so many for each element. It takes blocks
 * if a slice fits no device. */
clf_basin_task *clf_ridge_round(const clf_basin_request *asked, double ridges, clf_error **error);

/* The round that paints the basins that `last` found. If it is made, it takes `starts` over. */
clf_basin_task *clf_paint_round(const clf_basin_task *last, const clf_array *table, size_t *starts,
                                clf_error **error);

/* The most elements that a step has of its own. */
size_t clf_basin_step_elements(const clf_basin_task *op);

#endif
