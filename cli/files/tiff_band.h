/* Decoding a TIFF's tiles and compressed strips, a band at a time. */
#ifndef CLI_FILES_TIFF_BAND_H
#define CLI_FILES_TIFF_BAND_H

#include "files/tiff_page.h"

/* It has a libtiff handle of its own, so each thread can use one. */
typedef struct band_decoder band_decoder;

band_decoder *band_decoder_new(const image_reader *reader);
void band_decoder_free(void *pointer);

/* The band that starts at row `top` of a page, or one of `parts` equal shares of its blocks. */
typedef struct {
    tiff_place place;
    size_t top, rows;
    size_t part, parts;
} band_share;

/* `pixels` is the whole band, of which only the share is written. After a failure the decoder is
 * good only for freeing. */
bool band_decoder_read(band_decoder *decoder, const band_share *share, guchar *pixels,
                       GError **error);

#endif
