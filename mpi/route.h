/* What one rank does in one round of a joint. */
#ifndef CLF_MPI_ROUTE_H
#define CLF_MPI_ROUTE_H

#include "exchange.h"
#include "part.h"

typedef struct {
    clf_interval steps;  /* Its share, which follows the rows that it holds. */
    clf_interval middle; /* The steps of the share that read only those rows. */
    bool wraps; /* The share reads the far edge too, and such a job leaves a GPU's slabs unused. */
    clf_mpi_exchange before; /* What steps read of the rows that other ranks hold. */
    /* What steps write of such rows, as when a work-group spans two shares. */
    clf_mpi_exchange after;
} clf_mpi_route;

/* Collective. `route` starts as zeros, and is to be cleared even on failure. `joint` may be NULL if
 * `*error` is set. */
bool clf_mpi_route_find(clf_mpi_route *route, clf_mpi *part, const clf_joint *joint,
                        clf_error **error);

void clf_mpi_route_clear(clf_mpi_route *route);

#endif
