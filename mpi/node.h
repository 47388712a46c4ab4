/* The ranks on a node share out its devices. */
#ifndef CLF_MPI_NODE_H
#define CLF_MPI_NODE_H

#include <clfleet/mpi.h>

/* Collective over `comm`, which has the ranks of every part. Returns this rank's fleet, and sets
 * how many ranks use its card. */
clf_fleet *clf_mpi_open_fleet(MPI_Comm comm, int part, const char *selector, int *sharers,
                              clf_error **error);

#endif
