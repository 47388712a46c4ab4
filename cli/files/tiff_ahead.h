/* Decoding a TIFF's bands on several threads, ahead of its reader and within a bound on memory. */
#ifndef CLI_FILES_TIFF_AHEAD_H
#define CLI_FILES_TIFF_AHEAD_H

#include "files/tiff_stack.h"

typedef struct tiff_ahead tiff_ahead;

/* The reader and its stack must outlive it. */
tiff_ahead *tiff_ahead_new(const image_reader *reader, const tiff_stack *stack, GError **error);
void tiff_ahead_free(tiff_ahead *ahead);

/* Copies up to `count` rows, of which the first is in a plane that has bands. Returns how many, or
 * 0 for an error. Damage is reported only when the reader comes to it, so the error does not depend
 * on the threads. */
size_t tiff_ahead_read(tiff_ahead *ahead, size_t first, size_t count, void *rows, GError **error);

#endif
