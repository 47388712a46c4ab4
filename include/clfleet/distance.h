/* The exact Euclidean distance transform, as scipy.ndimage's distance_transform_edt. */
#ifndef CLFLEET_DISTANCE_H
#define CLFLEET_DISTANCE_H

#include <clfleet/array.h>
#include <clfleet/job.h>

/* Finds each element's nearest zero in its volume, which is the last 1 to 3 `axes` of `src`. One
 * line along each of those must fit on a device, with up to 60 bytes for each element. It is faster
 * if a whole slice along the first does.
 *
 * `dst`, of f32 or f64, gets the distance. `indices`, of i32, has the elements of `src` once for
 * each of those axes, and gets the zero's place along it. One of the two may be NULL. `sampling`
 * has the length of a step along each, or is NULL for 1. A volume with no zero is measured from the
 * place just before its first element, along its first axis. */
CLF_API clf_launch *clf_distance(const clf_array *src, clf_array *dst, clf_array *indices,
                                 unsigned axes, const double *sampling, clf_error **error);

#endif
