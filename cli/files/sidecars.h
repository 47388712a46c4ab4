/* Files that map-making programs keep beside an image. They are neither read nor written. */
#ifndef CLI_FILES_SIDECARS_H
#define CLI_FILES_SIDECARS_H

#include "files/image.h"

/* Names those that a new output will lack, or that replacing the input leaves out of date. */
void warn_of_sidecars(image_reader *input, const char *output, bool is_resized);

#endif
