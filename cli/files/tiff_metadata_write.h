/* The tags of a TIFF output that say what its samples mean, and those that come from its input. */
#ifndef CLI_FILES_TIFF_METADATA_WRITE_H
#define CLI_FILES_TIFF_METADATA_WRITE_H

#include "files/metadata.h"

#include <tiffio.h>

typedef struct {
    const image_layout *layout;
    GArray *first_tags;                   /* Those of the first page that still hold. */
    guint64 directories[TAG_DIRECTORIES]; /* Where Exif's and GPS's are, or 0. */
} tiff_metadata;

/* Takes the description that the first page is to have, or NULL. */
void tiff_metadata_init(tiff_metadata *metadata, const image_layout *layout,
                        const char *description);
void tiff_metadata_clear(tiff_metadata *metadata);

/* Gives the first page a description of OME's, unless it has one. */
bool tiff_metadata_make_ome(tiff_metadata *metadata, GError **error);

/* No less than all of it takes in the file. */
size_t tiff_metadata_bytes(const tiff_metadata *metadata, size_t pages);

/* Call these before the first page, for each page, and once the file is complete. A
 * failure of libtiff's sets no error. */
bool tiff_metadata_start(tiff_metadata *metadata, TIFF *handle);
bool tiff_metadata_set(const tiff_metadata *metadata, TIFF *handle, size_t plane, GError **error);
bool tiff_metadata_finish(const tiff_metadata *metadata, int fd, GError **error);

/* Sets only what the layout itself says, which is all that a level of a pyramid needs. */
bool tiff_metadata_set_level(const image_layout *layout, TIFF *handle);

#endif
