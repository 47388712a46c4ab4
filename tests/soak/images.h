/* What the workloads on images share. */
#ifndef TESTS_SOAK_IMAGES_H
#define TESTS_SOAK_IMAGES_H

#include "library/keeping.h"

/* Two axes. One image in eight may be larger than a device's memory. */
void pick_shape(uint64_t *seed, size_t *shape);

/* An array of the tape's data, with two axes, of any kind. One in the fleet's memory is mostly a
 * view of a longer one. */
clf_array *make_input(clf_fleet *fleet, uint64_t *seed, clf_type type, tape *t,
                      const size_t *shape);
clf_array *make_output(clf_fleet *fleet, keeping kept, clf_type type, tape *t, const size_t *shape);

/* Submits the launch with some size of tile, and releases it. One job in four is cancelled at some
 * moment, which is then added to `risks`. */
clf_job *submit_and_maybe_cancel(clf_launch *launch, uint64_t *seed, unsigned *risks);

/* The data of an output whose job has succeeded. NULL with an error, whether old or new. */
const void *read_output(clf_array *array, keeping kept, const tape *t, clf_error **error);

#endif
