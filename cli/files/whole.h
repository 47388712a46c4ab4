/* A whole image at one address, for a job that does not take its rows in order. One that is large
 * stays on disk, and the system pages it in, so it need not fit in memory. */
#ifndef CLI_FILES_WHOLE_H
#define CLI_FILES_WHOLE_H

#include "files/image.h"

/* It starts as zeros. */
typedef struct {
    void *data;
    bool is_fortran_order;
    void *mapping; /* What `data` lies in, or NULL if that was allocated. */
    size_t mapped_bytes;
} whole_image;

/* Room for an image, filled with zeros. A large one is a nameless file beside `output`. */
bool whole_make(whole_image *whole, const image_layout *layout, const output_file *output,
                GError **error);

/* Likewise, filled from `reader`, in C order. */
bool whole_copy(whole_image *whole, image_reader *reader, const output_file *output,
                GError **error);

/* For reading only: the file itself if its elements can be used as they lie, and else a copy. */
bool whole_view(whole_image *whole, image_reader *reader, const output_file *output,
                GError **error);

void whole_clear(whole_image *whole);

#endif
