/* A libtiff handle whose errors are kept, not printed. */
#ifndef CLI_FILES_TIFF_H
#define CLI_FILES_TIFF_H

#include "failure.h"

#include <clfleet/array.h>
#include <tiffio.h>

/* It must not move while it is open. */
typedef struct {
    TIFF *handle;
    char *message;    /* libtiff's last error, or NULL. */
    int last_errno;   /* What errno was then. */
    bool lost_pixels; /* A decoder has carried on past damage, which `message` describes. */
} tiff_file;

/* Options, to be freed, that send a handle's errors to `file`. */
TIFFOpenOptions *tiff_options(tiff_file *file);

/* `fd` stays the caller's. */
bool tiff_open(tiff_file *file, int fd, const char *mode);
void tiff_close(tiff_file *file);

/* Reports libtiff's last error as damage to the file, and returns false. */
bool tiff_damaged(const tiff_file *file, GError **error);

/* The value of the SampleFormat tag for a type. */
uint16_t tiff_sample_format(clf_type type);

#endif
