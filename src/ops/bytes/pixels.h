/* Commands on a driver's image objects, as jobs. Such an image stays on the device that made it, so
 * each job must be pinned there. */
#ifndef CLF_OPS_BYTES_PIXELS_H
#define CLF_OPS_BYTES_PIXELS_H

#include "device/images.h"
#include "ops/bytes/bytes.h"

/* A corner in an image, which must outlast the job. */
typedef struct {
    clf_image_corner corner;
    clf_storage *token; /* One byte that stands for the image, in ordering jobs and in marks. */
    bool is_whole;      /* The command's region is all of the image. */
} clf_pixels;

/* These copy between a region of pixels and bytes that are rows of those, with OpenCL's pitches. In
 * a storage the rows must be packed, and the pitches 0. */
clf_task *clf_pixels_read_task(clf_fleet *fleet, const clf_bytes *to, const size_t pitches[2],
                               const clf_pixels *from, const size_t region[3], clf_error **error);
clf_task *clf_pixels_write_task(clf_fleet *fleet, const clf_pixels *to, const clf_bytes *from,
                                const size_t pitches[2], const size_t region[3], clf_error **error);

clf_task *clf_pixels_copy_task(clf_fleet *fleet, const clf_pixels *to, const clf_pixels *from,
                               const size_t region[3], clf_error **error);

/* The colour is four numbers of 32 bits. */
clf_task *clf_pixels_fill_task(clf_fleet *fleet, const clf_pixels *to, const void *colour,
                               const size_t region[3], clf_error **error);

#endif
