/* Otsu's level of just the elements that are not missing. */
#ifndef CLI_FILTER_MASKED_OTSU_H
#define CLI_FILTER_MASKED_OTSU_H

#include "filter/pass.h"

/* Finds the level of the result of the request's first `count` steps. `mask` marks the missing
 * elements of that result. */
bool masked_otsu(const filter_files *files, const filter_request *request, unsigned count,
                 const side_image *mask, double *level, GError **error);

#endif
