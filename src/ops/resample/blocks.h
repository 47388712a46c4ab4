/* The shape of the blocks in which a device makes the output. A tile is one row of them. */
#ifndef CLF_OPS_RESAMPLE_BLOCKS_H
#define CLF_OPS_RESAMPLE_BLOCKS_H

#include "ops/resample/geometry.h"
#include "plan/traits.h"

typedef struct {
    clf_stretch shape[CLF_MAX_AXES]; /* Only the counts are set. */
    /* The most that a block takes: of the source, of the output, and in each of its patches. */
    size_t src_bytes, dst_bytes, patch_bytes;
    double reads; /* The bytes of the source that all the blocks take together. */
} clf_resample_blocks;

typedef struct {
    size_t src_size, dst_size; /* Of an element. */
    unsigned step_axis;        /* Tiles are cut along it, and blocks are 1 long before it. */
    bool is_streamed;
    size_t room; /* What the device's tiles should keep within. */
} clf_block_request;

/* All that a block takes. */
size_t clf_resample_block_bytes(const clf_resample_geometry *geometry,
                                const clf_resample_blocks *blocks);

/* No result depends on the choice. */
clf_resample_blocks clf_resample_blocks_for(const clf_resample_geometry *geometry,
                                            const clf_traits *device,
                                            const clf_block_request *request);

#endif
