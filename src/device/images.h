/* Copying and filling a driver's image objects. */
#ifndef CLF_DEVICE_IMAGES_H
#define CLF_DEVICE_IMAGES_H

#include "device/lane.h"

typedef struct {
    cl_mem image; /* Or NULL. */
    size_t origin[3];
} clf_image_corner;

/* With one image, the pixels' other end is host memory or a buffer. With neither, `to` is filled.
 */
typedef struct {
    clf_image_corner to, from;
    size_t region[3];
    size_t bytes; /* For a timeline. */

    char *host;
    size_t pitches[2]; /* As OpenCL takes them. */
    cl_mem buffer;     /* The rows are packed in it. */
    size_t offset;
    cl_uint colour[4];
} clf_image_command;

bool clf_enqueue_image_command(clf_lane *lane, const clf_image_command *command, clf_error **error);

#endif
