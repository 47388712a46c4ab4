/* An output may take the place of an input, so long as only the pixels change. */
#ifndef CLI_FILES_REPLACE_H
#define CLI_FILES_REPLACE_H

#include "files/image.h"

/* If writing `path` would replace the input, this gives `layout` the input's metadata, and fails if
 * something would still be lost. */
bool check_replacement(const image_reader *input, const char *path, image_layout *layout,
                       GError **error);

#endif
