/* Choosing devices for a job on resident arrays, by where their data is. */
#ifndef CLF_RUNTIME_PLACING_LOCALITY_H
#define CLF_RUNTIME_PLACING_LOCALITY_H

#include "runtime/job.h"

/* Chooses at most `most` participants, and sets their weights. If the arrays are on no device yet,
 * the weights that the caller has set stand for their place. `has_leader` says that it has set one.
 * Returns as clf_resident_shares_choose does. */
double clf_choose_by_locality(clf_job *job, size_t most, bool has_leader);

/* For the static schedule, which has chosen the participants and set their weights. Arrays that are
 * already divided among the same devices keep their weights. */
void clf_keep_locality(clf_job *job);

#endif
