/* Finding the planes of a TIFF. They are its pages of one size and type, as its description
 * arranges them. */
#ifndef CLI_FILES_TIFF_STACK_H
#define CLI_FILES_TIFF_STACK_H

#include "files/tiff_page.h"

typedef struct {
    guint64 directory;  /* Its offset in the file. */
    size_t band_rows;   /* As tiff_page_band_rows gives it. */
    size_t band_blocks; /* The tiles or strips in a band. */
    bool compressed;
} tiff_plane;

typedef struct {
    GArray *planes; /* Of tiff_plane. */

    /* If not 0, only the first plane is listed, and each of the others starts this many bytes after
     * the one before. ImageJ writes that past 4 GB. */
    guint64 stride;
} tiff_stack;

/* Walks the directories of a file that was just opened, and fills in the reader's layout. Clear
 * the stack even after a failure. */
bool tiff_stack_find(tiff_stack *stack, tiff_file *file, image_reader *reader, GError **error);
void tiff_stack_clear(tiff_stack *stack);

static inline const tiff_plane *tiff_stack_plane(const tiff_stack *stack, size_t index) {
    return &g_array_index(stack->planes, tiff_plane, stack->stride ? 0 : index);
}

#endif
