/* GeoTIFF's tags, which tie an image's pixels to places on the ground. */
#ifndef CLI_FILES_GEOTIFF_H
#define CLI_FILES_GEOTIFF_H

#include "files/metadata.h"

bool geotiff_is_placed(const GArray *tags);

/* Makes them true of a copy of the image that is so many times smaller along x and y. */
void geotiff_shrink(GArray *tags, double across, double down);

#endif
