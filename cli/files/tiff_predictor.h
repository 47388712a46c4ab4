/* A predictor stores the differences between neighbours in a row. libtiff undoes it for LZW,
 * Deflate, LZMA and Zstandard, and for any other compression drops the tag without a word. */
#ifndef CLI_FILES_TIFF_PREDICTOR_H
#define CLI_FILES_TIFF_PREDICTOR_H

#include "files/tiff_page.h"

/* Sets the page's `predictor`, or refuses one that can't be undone. */
bool tiff_predictor_find(const tiff_file *file, tiff_page *page, GError **error);

/* Undoes it in rows of a block, whose bytes have been put in the machine's order. */
void tiff_predictor_undo(const tiff_page *page, guchar *samples, size_t rows);

#endif
