/* What the reader and the writer that use libvips share. */
#ifndef CLI_FILES_LIBVIPS_H
#define CLI_FILES_LIBVIPS_H

#include "failure.h"

#include <vips/vips.h>

#define MM_PER_INCH 25.4

/* Some releases of libvips define g_autoptr for their own names and some do not. */
typedef VipsImage libvips_image;
typedef VipsRegion libvips_region;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(libvips_image, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(libvips_region, g_object_unref)

/* Row `y` of the image, in a region that spans whole rows. */
static inline VipsPel *libvips_row(const VipsRegion *region, size_t y) {
    return region->data + (y - (size_t)region->valid.top) * (size_t)region->bpl;
}

/* Starting libvips takes a while, so it waits until a file needs it. */
bool libvips_start(GError **error);

/* Reports the first line of libvips's error after `summary`, and returns false. */
bool libvips_failed(const char *summary, GError **error);

#endif
