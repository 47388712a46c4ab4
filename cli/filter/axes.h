/* The shape in which the library sees an image, and where z, y and x are in it. */
#ifndef CLI_FILTER_AXES_H
#define CLI_FILTER_AXES_H

#include "files/image.h"
#include "filter/request.h"

typedef struct {
    /* Of the output. A grey conversion's input has one more axis, the next in `shape`. */
    unsigned count, row_axes;
    size_t shape[CLF_MAX_AXES];
    bool to_gray;

    int of[DIRECTIONS]; /* The axis in each direction, or -1 if no step needs it. */
} filter_axes;

bool filter_step_suits(const filter_step *step, const image_layout *input, GError **error);

/* Fails if a step, or --gray, does not suit the image. */
bool filter_axes_find(filter_axes *axes, const filter_request *request, const image_layout *input,
                      GError **error);

#endif
