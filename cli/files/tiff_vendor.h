/* What particular programs and instruments mean by their TIFFs, beyond what the format says. */
#ifndef CLI_FILES_TIFF_VENDOR_H
#define CLI_FILES_TIFF_VENDOR_H

#include "files/tiff.h"

/* Refuses a file that libtiff would misread from its start. */
bool tiff_vendor_check_file(const image_reader *reader, GError **error);

/* Refuses the page that libtiff is on, if its pixels are not the image that its writer means. */
bool tiff_vendor_check_page(const tiff_file *file, GError **error);

/* For these two, libtiff is on the file's first page. */
void tiff_vendor_find_display(tiff_file *file);

/* Whether every smaller tiled page is a level of the first, by whatever factor. */
bool tiff_vendor_is_slide(TIFF *handle);

/* For a stack with no description, libtiff being on its first page: how many planes it has, and how
 * many of them make a volume, or 0 if it does not say. */
size_t tiff_vendor_planes(TIFF *handle, size_t pages);
size_t tiff_vendor_depth(TIFF *handle);

#endif
