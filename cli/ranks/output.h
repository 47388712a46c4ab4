/* One .npy file that the ranks write together, each its own rows. The first makes it, under a
 * hidden name, and gives it its own only when all have closed it. Both calls are collective. */
#ifndef CLI_RANKS_OUTPUT_H
#define CLI_RANKS_OUTPUT_H

#include "files/image.h"

image_writer *shared_create(const char *path, const image_layout *layout, GError **error);
bool shared_commit(image_writer *writer, const char *path, GError **error);

#endif
