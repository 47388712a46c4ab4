/* How one page of a TIFF is stored, and the image that it holds. */
#ifndef CLI_FILES_TIFF_PAGE_H
#define CLI_FILES_TIFF_PAGE_H

#include "files/image.h"
#include "files/tiff.h"

/* A block is a tile, or a strip: a tile as wide as the page. */
typedef struct {
    image_layout layout; /* Without a profile. */
    unsigned bits, photometric;
    unsigned layers, samples; /* Planar channels are layers, each of one sample to a pixel. */
    bool tiled;
    bool raw; /* Strips that can be read straight from the file. */
    size_t block_width, block_height, block_row_bytes;
    size_t blocks_across, blocks_down;
    const uint16_t *palette[3]; /* libtiff's, until it leaves the page. */
    unsigned palette_shift;
} tiff_page;

/* Describes the page that libtiff is on, and checks that the file holds all of its data. */
bool tiff_page_describe(const tiff_file *file, guint64 file_bytes, tiff_page *page, GError **error);

#endif
