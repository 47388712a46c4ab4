/* Giving every rank's joint the partials of all. They are merged up a binomial tree, and the total
 * comes back down it, so a rank handles few of them however many ranks there are. */
#ifndef CLF_MPI_MERGE_H
#define CLF_MPI_MERGE_H

#include "part.h"

/* Collective. `partial` is what the joint last gave. */
bool clf_mpi_merge(const clf_mpi *part, clf_joint *joint, const void *partial, size_t bytes,
                   clf_error **error);

#endif
