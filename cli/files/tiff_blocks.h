/* Cutting an output's rows into blocks, which are a TIFF's tiles or strips, and compressing those
 * on every core. They are stored in a fixed order, so the file does not depend on the threads. */
#ifndef CLI_FILES_TIFF_BLOCKS_H
#define CLI_FILES_TIFF_BLOCKS_H

#include "files/image.h"

/* The blocks of a page. A band is one row of them, in every layer. */
typedef struct {
    size_t height, width; /* Of a block. Tiles are padded to this, and the last strip is not. */
    size_t down, across;
    size_t layers; /* The channels if they are stored apart, and otherwise 1. */
    size_t block_bytes;
} tiff_grid;

static inline size_t tiff_grid_blocks(const tiff_grid *grid) {
    return grid->layers * grid->down * grid->across;
}

/* `index` is the block's number in its page. A page's first and last blocks are also the first and
 * the last of it to be stored. This is called only from within the calls below. */
typedef bool tiff_block_store(void *user, size_t plane, size_t index, void *data, size_t bytes,
                              GError **error);

typedef struct tiff_blocks tiff_blocks;

/* The layout and the grid must outlive it. */
tiff_blocks *tiff_blocks_new(const image_layout *layout, const tiff_grid *grid,
                             tiff_block_store *store, void *user, GError **error);

/* Rows come in order. */
bool tiff_blocks_write(tiff_blocks *blocks, size_t first, size_t count, const void *rows,
                       GError **error);

/* Stores those that still wait. */
bool tiff_blocks_finish(tiff_blocks *blocks, GError **error);

void tiff_blocks_free(tiff_blocks *blocks);

#endif
