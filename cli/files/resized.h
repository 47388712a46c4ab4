/* What a resizing does to the metadata that goes between formats. A TIFF's own tags and its
 * description are fitted as they are written. */
#ifndef CLI_FILES_RESIZED_H
#define CLI_FILES_RESIZED_H

#include "files/metadata.h"

/* Makes an input's metadata true of its output, if the planes are resized. */
void resized_fit_metadata(image_metadata *metadata, const image_layout *output);

#endif
