/* Missing elements, which a file marks with its no-data value. A result is missing if any element
 * that it would be computed from is. The main job runs as if none were, and a mask that has been
 * dilated by each step's window then says which of its results to replace. */
#ifndef CLI_FILTER_MISSING_H
#define CLI_FILTER_MISSING_H

#include "filter/pass.h"

/* Chooses the value that marks missing elements in the output. */
void missing_describe(const filter_request *request, image_reader *input, image_layout *output);

/* Makes the mask of what the steps give, of which none is a projection. Each threshold=otsu in the
 * request becomes the level of the elements that are not missing. */
side_image *missing_mask(const filter_files *files, filter_request *request, GError **error);

/* Does that if the input can have missing elements, and has the mask applied to the output. */
bool missing_set_aside(filter_files *files, filter_request *request, GError **error);

#endif
