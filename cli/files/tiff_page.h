/* How one page of a TIFF is stored, and the image that it holds. */
#ifndef CLI_FILES_TIFF_PAGE_H
#define CLI_FILES_TIFF_PAGE_H

#include "files/image.h"
#include "files/tiff.h"

/* What decodes a page's blocks. */
typedef enum {
    DECODER_SAMPLES,  /* libtiff, to the samples as they were stored. */
    DECODER_RGB,      /* libtiff, which also converts Lab or YCbCr to 8-bit RGB. */
    DECODER_JPEG2000, /* OpenJPEG. */
} tiff_decoder;

/* Where a page is. */
typedef struct {
    const char *path;  /* As tiff_turn_to_file takes it. */
    guint64 directory; /* Its offset in that file, or 0 for no page. */
} tiff_place;

static inline bool tiff_same_place(tiff_place a, tiff_place b) {
    return a.path == b.path && a.directory == b.directory;
}

/* A block is a tile, or a strip: a tile as wide as the page. */
typedef struct {
    image_layout layout; /* Without a profile. */
    unsigned bits, photometric, compression;
    unsigned layers, samples; /* Planar channels are layers, each of one sample to a pixel. */
    bool short_floats;        /* Its samples are 16-bit or 24-bit floats, which become f32. */
    bool looks_up, inverts;   /* Its samples are indices into `palette`; are darkness. */
    bool tiled, swapped;
    bool sparse; /* Some of its blocks are not stored. */
    tiff_decoder decoder;
    unsigned predictor;  /* One that libtiff leaves to be undone, or PREDICTOR_NONE. */
    bool raw;            /* Strips that can be read straight from the file. */
    bool reversed;       /* Each stored byte has its bits in reverse. */
    guint64 data_offset; /* Where raw strips start, if they lie end to end, or else 0. */
    size_t block_width, block_height, block_row_bytes;
    size_t blocks_across, blocks_down;
    uint16_t *palette[3]; /* libtiff's, until it leaves the page. */
    unsigned palette_shift;
    bool palette_has_no_data; /* One of its entries marks missing pixels. */
} tiff_page;

/* Whether an unsigned sample of up to 31 bits can have this value. */
static inline bool tiff_page_stores(const tiff_page *page, double value) {
    return value >= 0 && value < (double)(1U << page->bits) && value == (double)(unsigned)value;
}

/* The part of a block that lies inside its page, in pixels. */
typedef struct {
    uint32_t index;
    size_t left, top, width, height;
} tiff_block;

/* The rows that are decoded together, a band: one row of blocks. It is 0 for a page that is read a
 * row at a time, which is one that is raw or has very large strips. */
size_t tiff_page_band_rows(const tiff_page *page);

/* Moves libtiff to a page, opening its file if need be. */
bool tiff_turn_to(tiff_file *file, const image_reader *reader, tiff_place place, GError **error);

/* Likewise, and describes it. */
bool tiff_page_load(tiff_file *file, const image_reader *reader, tiff_place place, tiff_page *page,
                    GError **error);

/* Returns `ok`, and otherwise names the file at fault if it is not the reader's own. */
bool tiff_about_place(bool ok, tiff_place place, GError **error);

/* Whether the writer left this block out, as GDAL does with one that has no data. */
bool tiff_page_lacks(const tiff_file *file, const tiff_page *page, size_t block);

/* Describes the page that libtiff is on, and checks that the file holds all of its data. */
bool tiff_page_describe(const tiff_file *file, tiff_page *page, GError **error);

#endif
