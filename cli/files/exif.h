/* The Exif block of a JPEG, a PNG or another picture, by way of libexif. */
#ifndef CLI_FILES_EXIF_H
#define CLI_FILES_EXIF_H

#include "files/metadata.h"

/* What comes before the block in a JPEG. Its size counts both zeros. */
#define EXIF_JPEG_PREFIX "Exif\0"

/* Adds the block and its tags to the reader's metadata, and sets the layout's orientation and
 * resolution if it has them. It may start with the prefix. */
void exif_read(const guchar *data, size_t size, image_reader *reader);

/* Returns the block with its prefix, or NULL if there is nothing to say. The orientation and the
 * resolution make a block by themselves only if `for_geometry`. */
GBytes *exif_write(const image_layout *layout, bool for_geometry);

/* Makes the sizes, resolutions and places in the block and in its tags true of a resized output. */
void exif_resize(image_metadata *metadata, const image_layout *output);

#endif
