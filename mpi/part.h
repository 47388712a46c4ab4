/* A part, as one of its ranks has it. */
#ifndef CLF_MPI_PART_H
#define CLF_MPI_PART_H

#include <clfleet/mpi.h>

/* What one rank tells all the others. */
typedef union {
    clf_interval held;
    size_t grain;
    struct {
        uint64_t devices; /* A mark of what they are. */
        double speed;
    };
} clf_mpi_news;

struct clf_mpi {
    unsigned references;
    MPI_Comm callers, comm; /* The second is the layer's own, and its errors end the job. */
    int rank, ranks;
    unsigned index;
    clf_fleet *fleet;
    double *cuts;       /* The part of the whole that comes before each rank, and then 1. */
    clf_mpi_news *news; /* Each rank's, from the last clf_mpi_gather. */
};

/* Collective. It needs no memory, so it can't fail. */
void clf_mpi_gather(clf_mpi *part, clf_mpi_news own);

/* Collective. Sets the cuts from the ranks' devices. This rank's card serves `sharers` ranks. */
bool clf_mpi_find_speeds(clf_mpi *part, int sharers, clf_error **error);

/* The multiple of `grain` that is nearest to that part of `count`, or `count` itself. */
size_t clf_mpi_cut(long double part, size_t count, size_t grain);

#endif
