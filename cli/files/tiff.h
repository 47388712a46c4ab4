/* A libtiff handle whose errors are kept, not printed. */
#ifndef CLI_FILES_TIFF_H
#define CLI_FILES_TIFF_H

#include "files/image.h"

#include <tiffio.h>

/* It must not move while it is open. */
typedef struct {
    TIFF *handle;
    char *message;    /* libtiff's last error, or NULL. */
    int last_errno;   /* What errno was then. */
    bool lost_pixels; /* A decoder has carried on past damage, which `message` describes. */

    /* An input's. Each handle has its own position, so that threads can share the descriptor. */
    int fd;
    guint64 bytes, position;
    char *mapping; /* Or NULL. */
} tiff_file;

/* The descriptors stay the caller's. A mapped input counts as resident memory as it is read. */
bool tiff_open_input(tiff_file *file, const image_reader *reader, bool mapped, GError **error);
bool tiff_open_output(tiff_file *file, int fd, bool big);
void tiff_close(tiff_file *file);

/* Reports libtiff's last error as damage to the file, and returns false. */
bool tiff_damaged(const tiff_file *file, GError **error);

/* The value of the SampleFormat tag for a type. */
uint16_t tiff_sample_format(clf_type type);

#endif
