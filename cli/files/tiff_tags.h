/* Getting and setting any tag, by libtiff's account of how its values are passed. */
#ifndef CLI_FILES_TIFF_TAGS_H
#define CLI_FILES_TIFF_TAGS_H

#include "files/metadata.h"

#include <tiffio.h>

/* Adds the tag to `tags`, if the directory that libtiff is on has it. */
void tiff_tag_get(TIFF *handle, unsigned number, GArray *tags);

/* A tag whose values do not suit what libtiff knows of it is passed over. */
void tiff_tag_set(TIFF *handle, const metadata_tag *tag);

#endif
