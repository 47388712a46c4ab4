/* Compressing a TIFF's tiles or strips apart from the file, and so on any thread. */
#ifndef CLI_FILES_TIFF_COMPRESS_H
#define CLI_FILES_TIFF_COMPRESS_H

#include "files/tiff.h"

/* Tiles or strips of one size, which lie end to end. */
typedef struct {
    guchar *pixels;
    size_t count, height, width, samples;
    clf_type type;

    /* Once compressed, block i is the bytes of `packed` from bounds[i] to bounds[i + 1]. */
    char *packed;
    size_t *bounds;
} tiff_run;

/* Fills in the second half of the run, which the caller frees even after a failure. */
bool tiff_compress(tiff_run *run, const tiff_encoding *encoding, GError **error);

/* Sets the tags by which a reader undoes that. */
bool tiff_set_compression(TIFF *handle, const tiff_encoding *encoding, clf_type type);

#endif
