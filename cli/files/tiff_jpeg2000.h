/* Tiles and strips in JPEG 2000, which libtiff lacks and slide scanners write. */
#ifndef CLI_FILES_TIFF_JPEG2000_H
#define CLI_FILES_TIFF_JPEG2000_H

#include "files/tiff_page.h"

bool tiff_is_jpeg2000(unsigned compression);

/* Decodes a block of a page that has DECODER_JPEG2000. YCbCr becomes RGB. */
bool tiff_jpeg2000_decode(const tiff_file *file, const tiff_page *page, const tiff_block *block,
                          guchar *samples, GError **error);

#endif
