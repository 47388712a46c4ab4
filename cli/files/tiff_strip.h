/* Decoding compressed strips that are too large to hold, a row at a time. */
#ifndef CLI_FILES_TIFF_STRIP_H
#define CLI_FILES_TIFF_STRIP_H

#include "files/tiff_page.h"

/* A decoder can only go forward, so each layer of a page has its own. */
typedef struct strip_decoder strip_decoder;

strip_decoder *strip_decoder_new(const image_reader *reader, tiff_place place, unsigned layer,
                                 GError **error);

/* Decodes the samples of row `y`, whose strip must be stored. */
bool strip_decoder_read(strip_decoder *decoder, size_t y, void *samples, GError **error);

void strip_decoder_free(void *decoder);

#endif
