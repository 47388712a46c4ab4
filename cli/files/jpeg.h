/* What the reader and the writer that use libjpeg share. */
#ifndef CLI_FILES_JPEG_H
#define CLI_FILES_JPEG_H

#include "files/picture.h"

#include <setjmp.h>
#include <stdio.h> /* libjpeg's header needs this first. */

#include <jpeglib.h>

/* JFIF's units of resolution. */
enum {
    JFIF_INCH = 1,
    JFIF_CENTIMETRE = 2
};

/* libjpeg leaves a call that fails by a jump, to where `place` was last set. */
typedef struct {
    struct jpeg_error_mgr handlers;
    jmp_buf place;
    const char *summary;
    GError **error;
} jpeg_trap;

/* Returns the handlers, for a coder's `err`. An error is `summary`, and then libjpeg's message. */
struct jpeg_error_mgr *jpeg_trap_init(jpeg_trap *trap, const char *summary);

/* A stream on a copy of the descriptor. */
FILE *jpeg_stream(int fd, const char *mode, GError **error);

/* Adobe's CMYK files, which are nearly all, hold the lack of each ink. */
void jpeg_invert(guchar *to, const guchar *from, size_t bytes);

#endif
