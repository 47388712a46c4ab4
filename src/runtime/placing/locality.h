/* Choosing devices for a job on resident arrays, by where their data is. */
#ifndef CLF_RUNTIME_PLACING_LOCALITY_H
#define CLF_RUNTIME_PLACING_LOCALITY_H

#include "runtime/job.h"

/* Chooses at most `most` candidates, sets each one's part of the arrays in `weights`, and returns
 * as clf_device_set_divide does. `leader` is as for clf_choose_devices. */
double clf_choose_by_locality(const clf_job *job, size_t most, int leader,
                              clf_candidate *candidates, double *weights);

/* For the static schedule, which has set `weights`. Arrays that are already divided among the same
 * devices stay as they are. */
void clf_keep_locality(const clf_job *job, const clf_candidate *candidates, double *weights);

#endif
