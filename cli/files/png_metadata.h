/* The ancillary chunks of a PNG, which describe its picture. */
#ifndef CLI_FILES_PNG_METADATA_H
#define CLI_FILES_PNG_METADATA_H

#include "files/metadata.h"

/* Collects them from both sides of the pixels. The reader's layout has its shape already. */
bool png_metadata_read(image_reader *reader, GError **error);

/* Returns an array of metadata_block, to go between the header and the pixels. The profile and a
 * resolution in units of length are the writer's own to add. */
GArray *png_metadata_chunks(const image_layout *layout);

#endif
