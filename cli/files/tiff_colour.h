/* What a TIFF page's samples mean as colours, and the spaces that libtiff converts to RGB. */
#ifndef CLI_FILES_TIFF_COLOUR_H
#define CLI_FILES_TIFF_COLOUR_H

#include "files/tiff_page.h"

/* Completes the page's layout by its photometric tag, and sets libtiff up to match. */
bool tiff_colour_find(const tiff_file *file, tiff_page *page, GError **error);

/* Decodes a block of a page that has DECODER_RGB. */
bool tiff_colour_decode(const tiff_file *file, const tiff_page *page, const tiff_block *block,
                        guchar *samples, GError **error);

#endif
