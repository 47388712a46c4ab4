/* What a tile of stages touches, and the memory that it takes. */
#ifndef CLF_OPS_FILTER_TILES_H
#define CLF_OPS_FILTER_TILES_H

#include "ops/filter/task.h"

/* The passes that a stage may have in a chunk, and that copy a value to or from a block. */
enum {
    CLF_STAGE_PASSES = CLF_MAX_BOXES * CLF_STAGE_KERNELS,
    CLF_COPY_PASSES = CLF_MAX_BOXES * 4,
};

/* A task as one device runs it. */
typedef struct {
    const clf_filter_task *op; /* The fused version, if the device has kernels for that. */
    const clf_traits *device;
    clf_division division;
    clf_geometry
        geometry;       /* Of the whole array, or of a block with its halo: at first the largest. */
    size_t block_count; /* In a tile; 1 if it is not cut. */
} clf_filter_view;

/* `division` may be NULL, for the one that the task has chosen. */
clf_filter_view clf_filter_view_for(const clf_task *task, const clf_traits *device,
                                    const clf_division *division);

/* Makes its geometry that of a block with those extents. */
void clf_filter_view_resize(clf_filter_view *view, const size_t extents[3]);

/* The slices of a value that `steps` need. */
clf_region clf_value_slices(const clf_filter_task *op, const clf_stage_value *value,
                            clf_range steps);

/* The most slices that any value has beyond a tile's own. */
size_t clf_filter_halo(const clf_filter_task *op);

/* The elements of an input that is broadcast, which `steps` need. */
clf_range clf_broadcast_elements(const clf_filter_task *op, const clf_stage_value *value,
                                 clf_range steps);

size_t clf_chunk_steps(const clf_filter_view *view, clf_range tile);

/* Where a value in scratch memory starts in its buffer, in its own slices. */
size_t clf_slot_start(const clf_filter_view *view, const clf_stage_value *value,
                      size_t chunk_steps);

/* The passes of one chunk, or of one block. The copies of a block's inputs come first, and then the
 * stages, the copies of its outputs, and the task's own passes. */
unsigned clf_part_passes(const clf_filter_view *view);

/* Sets the cost of each buffer, which starts as zeros. */
void clf_filter_costs(const clf_filter_view *view, clf_cost *costs);

const char *clf_filter_variant(const clf_task *task, const clf_traits *device,
                               clf_variant *variant);
void clf_filter_plan(const clf_task *task, const clf_traits *device, clf_range steps,
                     clf_tile_plan *plan);

#endif
