/* The tags of a TIFF that describe its image, as opposed to how the pixels are stored. */
#ifndef CLI_FILES_TIFF_METADATA_H
#define CLI_FILES_TIFF_METADATA_H

#include "files/tiff_page.h"

/* Adds them to the reader's layout. libtiff is on `page`, the first of the image. */
void tiff_metadata_read(TIFF *handle, const tiff_page *page, image_reader *reader);

/* Whether the page that libtiff is on has GDAL's no-data tag, and its value. */
bool tiff_no_data(TIFF *handle, double *value);

#endif
