/* The host's arithmetic of blocks. */
#ifndef CLF_OPS_SEGMENT_BLOCKS_H
#define CLF_OPS_SEGMENT_BLOCKS_H

#include "ops/segment/block.h"
#include "plan/region.h"

#include <stdbool.h>

/* Halves the blocks, so that they stay about cubes. Returns false if they have one element. */
bool clf_blocks_halve(clf_blocks *blocks);

/* In one volume. */
size_t clf_blocks_count(const clf_blocks *blocks);

/* The most elements that a block has of its own. */
size_t clf_blocks_largest(const clf_blocks *blocks);

/* The most that are in its faces. */
size_t clf_blocks_face_elements(const clf_blocks *blocks);

/* An array that is one band, of the shape of the largest block with its halo. */
clf_bands clf_blocks_as_band(const clf_blocks *blocks);

/* In elements. */
clf_region clf_block_region(const clf_blocks *blocks, size_t index, bool with_halo);

/* Returns the block of an element that is in a face, and sets its number among those. */
size_t clf_blocks_locate(const clf_blocks *blocks, clf_i64 element, size_t *face_index);

#endif
