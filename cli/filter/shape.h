/* The size of what the steps give. Only a projection and a resizing change it. */
#ifndef CLI_FILTER_SHAPE_H
#define CLI_FILTER_SHAPE_H

#include "filter/request.h"

/* The rounded product, as in SciPy's zoom, and at least 1. */
static inline size_t resized_length(size_t length, double factor) {
    return (size_t)fmax(rint((double)length * factor), 1);
}

image_layout shape_resized(const image_layout *input, const filter_step *step);

/* Sets `output` to the input's layout with the size of the last step's result, and with the record
 * of the change that a writer fits the metadata to. Fails if a size is out of reach. */
bool shape_after(image_layout *output, const filter_request *request, const image_layout *input,
                 GError **error);

/* Fails if the steps enlarge the image to more than there is room for at `path`. */
bool shape_check_room(const image_layout *input, const image_layout *output, const char *path,
                      GError **error);

#endif
