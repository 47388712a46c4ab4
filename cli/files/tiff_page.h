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
    bool half;                /* Its samples are 16-bit floats, which become f32. */
    bool tiled, compressed;
    bool raw;            /* Strips that can be read straight from the file. */
    bool reversed;       /* Each stored byte has its bits in reverse. */
    guint64 data_offset; /* Where raw strips start, if they lie end to end, or else 0. */
    size_t block_width, block_height, block_row_bytes;
    size_t blocks_across, blocks_down;
    const uint16_t *palette[3]; /* libtiff's, until it leaves the page. */
    unsigned palette_shift;
} tiff_page;

/* The rows that are decoded together, a band: one row of blocks. It is 0 for a page that is read a
 * row at a time, which is one that is raw or has very large strips. */
size_t tiff_page_band_rows(const tiff_page *page);

/* Moves libtiff to the directory at `offset`, and describes it. */
bool tiff_page_load(tiff_file *file, guint64 offset, tiff_page *page, GError **error);

/* Describes the page that libtiff is on, and checks that the file holds all of its data. */
bool tiff_page_describe(const tiff_file *file, tiff_page *page, GError **error);

#endif
