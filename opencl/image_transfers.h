/* Reading, writing, copying and filling images. One that is a view of a buffer is moved as its
 * bytes. */
#ifndef CLF_OPENCL_IMAGE_TRANSFERS_H
#define CLF_OPENCL_IMAGE_TRANSFERS_H

#include "transfers.h"

/* Checks the command, that the object is an image, and that the region lies in it. */
cl_int icd_check_pixels(const icd_command *command, cl_mem image, const size_t *origin,
                        const size_t *region);

/* Where the pixels of a view lie in it. */
static inline clf_byte_box icd_view_box(cl_mem view, const size_t *origin, const size_t *region) {
    return (clf_byte_box){origin[0] * view->pixel_bytes, .run = region[0] * view->pixel_bytes};
}

/* Reads the pixels of an image that is no view to host memory, or writes them from there. The event
 * takes over `scratch`, which may be NULL. */
cl_int icd_enqueue_pixels(const icd_command *command, cl_mem image, const icd_mapping *rows,
                          bool reads, void *scratch);

#endif
