/* Finding the planes to read from a TIFF: the pages of the image that is chosen, as its description
 * arranges them. */
#ifndef CLI_FILES_TIFF_STACK_H
#define CLI_FILES_TIFF_STACK_H

#include "files/tiff_directory.h"

typedef struct {
    GArray *planes; /* Of tiff_plane. */

    /* If not 0, only the first plane is listed, and each of the others starts this many bytes after
     * the one before. ImageJ writes that past 4 GB. */
    guint64 stride;
} tiff_stack;

/* Opens `file`, which is zeros, and fills in the reader's layout and what it leaves out. Clear the
 * stack and close the file even after a failure. */
bool tiff_stack_find(tiff_stack *stack, tiff_file *file, image_reader *reader, GError **error);
void tiff_stack_clear(tiff_stack *stack);

static inline const tiff_plane *tiff_stack_plane(const tiff_stack *stack, size_t index) {
    return &g_array_index(stack->planes, tiff_plane, stack->stride ? 0 : index);
}

#endif
