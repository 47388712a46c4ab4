/* For some formats libvips adds channels, rounds samples, or keeps one image of several, and gives
 * no sign of it. A look at the file's own header tells. */
#ifndef CLI_FILES_LIBVIPS_HEADER_H
#define CLI_FILES_LIBVIPS_HEADER_H

#include "files/image.h"

/* Refuses a file that `loader` would misread, and warns of images that it passes over. If it adds
 * channels after the file's own, sets `*channels` to how many are the file's. */
bool libvips_check_header(image_reader *reader, const char *loader, size_t *channels,
                          GError **error);

#endif
