/* A part, as one of its ranks has it. */
#ifndef CLF_MPI_PART_H
#define CLF_MPI_PART_H

#include <clfleet/mpi.h>

/* What one rank tells all the others. */
typedef union {
    clf_interval held;
    size_t grain;
    struct {
        uint64_t devices; /* A hash of the rank's devices. */
        double speed;
    };
} clf_mpi_report;

struct clf_mpi {
    unsigned references;
    /* `callers` is given to the caller. `comm` is the layer's own, and its errors end the job. */
    MPI_Comm callers, comm;
    int rank, ranks;
    unsigned index;
    clf_fleet *fleet;
    double *cuts;            /* The part of the whole that comes before each rank, and then 1. */
    clf_mpi_report *reports; /* Each rank's, from the last clf_mpi_gather. */
};

/* Collective. It needs no memory, so it can't fail. */
void clf_mpi_gather(clf_mpi *part, clf_mpi_report own);

/* Collective. Sets the cuts from the ranks' devices. This rank's card serves `sharers` ranks. */
bool clf_mpi_find_speeds(clf_mpi *part, int sharers, clf_error **error);

/* The multiple of `grain` that is nearest to that part of `count`, or `count` itself. */
size_t clf_mpi_cut(long double part, size_t count, size_t grain);

#endif
