/* The tags of a TIFF that describe its image, as opposed to how the pixels are stored. */
#ifndef CLI_FILES_TIFF_METADATA_H
#define CLI_FILES_TIFF_METADATA_H

#include "files/metadata.h"
#include "files/tiff_page.h"

/* Adds them to the reader's layout. libtiff is on `page`, the first of the image. */
void tiff_metadata_read(TIFF *handle, const tiff_page *page, image_reader *reader);

/* Returns those of the page that libtiff is on which can be carried to an output. The reader,
 * unless it is NULL, learns of the others. */
GArray *tiff_metadata_of_page(TIFF *handle, image_reader *reader);

/* A level of a pyramid mostly leaves its tags to the largest, which has this size. This adds those
 * that the reader lacks, and may change `largest`. */
void tiff_metadata_inherit(GArray *largest, size_t width, size_t height, image_reader *reader);

/* Lets a writer fetch the tags of each later plane. `planes` is of tiff_plane. */
void tiff_metadata_follow(GArray *planes, image_reader *reader);

/* Whether the page that libtiff is on has GDAL's no-data tag, and its value. */
bool tiff_no_data(TIFF *handle, double *value);

/* Its ICC profile, or NULL. */
GBytes *tiff_profile(TIFF *handle);

#endif
