/* The passes of a tile of stages, and their arguments. */
#ifndef CLF_OPS_FILTER_PASSES_H
#define CLF_OPS_FILTER_PASSES_H

#include "ops/filter/tiles.h"

/* One chunk of a tile, or one block. */
typedef struct {
    clf_filter_view view; /* Its geometry is this block's. */
    clf_range tile, chunk;
    size_t chunk_steps;      /* Of the tile's longest. */
    size_t index;            /* Among the tile's chunks or blocks. */
    clf_cut_part extents[3]; /* Of a block. */
} clf_filter_part;

/* Finds the part that a pass is of, and sets `*index` to the pass's number within it. */
clf_filter_part clf_filter_part_of(const clf_task *task, const clf_traits *device,
                                   const clf_tile_plan *plan, unsigned *index);

/* The elements that it makes, without its halo. */
size_t clf_part_elements(const clf_filter_part *part);

/* `index` is not that of one of the task's own passes. */
void clf_part_pass(const clf_filter_part *part, unsigned index, clf_pass *pass);

void clf_filter_pass(const clf_task *task, const clf_traits *device, const clf_tile_plan *plan,
                     unsigned index, clf_pass *pass);

bool clf_filter_set_arguments(clf_filter_task *op, clf_error **error);

#endif
