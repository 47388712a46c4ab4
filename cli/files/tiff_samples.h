/* Turning a TIFF's decoded samples into pixels. */
#ifndef CLI_FILES_TIFF_SAMPLES_H
#define CLI_FILES_TIFF_SAMPLES_H

#include "files/tiff_page.h"

/* Whether a row of decoded samples is a row of pixels already. */
bool tiff_samples_are_pixels(const tiff_page *page);

/* Converts one layer of `count` pixels, and leaves the other layers of `pixels` alone. A palette
 * gives RGB, min-is-white gives brightness, and samples of under 8 bits are scaled to 0..255. */
void tiff_samples_unpack(const tiff_page *page, unsigned layer, const guchar *samples, size_t count,
                         guchar *pixels);

/* Likewise for a block that is not stored: its samples are `image`'s no-data value, or zeros. */
void tiff_samples_fill(const tiff_page *page, const image_layout *image, unsigned layer,
                       size_t count, guchar *pixels);

/* libtiff gives NaN for the pixels that LERC masks. This makes them `image`'s no-data value. */
void tiff_samples_mark_masked(const tiff_page *page, const image_layout *image, guchar *samples,
                              size_t bytes);

/* Turns a stored no-data value into the one that its pixels are read with. Returns false if no
 * sample can have it. */
bool tiff_samples_no_data(const tiff_page *page, double *value);

#endif
