/* The last round of a distance transform, for volumes whose planes are too large. A tile is one
 * band, which stays in host memory. It goes through the device once for each axis, in panels of
 * whole lines. Between axes the first output holds what has been found so far, so the host needs
 * no scratch. */
#ifndef CLF_OPS_SEGMENT_PANELS_H
#define CLF_OPS_SEGMENT_PANELS_H

#include "ops/segment/transform.h"

/* An element of an output may have only 32 bits, in which to name any row of its volume. */
#define CLF_MOST_PANELED_ROWS ((size_t)UINT32_MAX)

/* `table` has the ends outside each band. */
clf_transform_task *clf_paneled_round(const clf_transform *transform, const clf_array *table,
                                      clf_error **error);

#endif
