/* libclfleet-mpi runs a launch on the ranks of a communicator, with the result of one process.
 *
 * A function that says "collective" is called by every rank of the part, in the same order. It
 * fails on all of them or on none. A rank that had no error of its own gets that of the first which
 * did. An error that is already in `*error` counts too, so a run of calls can share one.
 *
 * MPI is called only on the caller's thread, and never from the fleet's, so MPI_THREAD_FUNNELED is
 * enough. A part and its launches are for one thread at a time. If MPI itself fails, as when a rank
 * dies, MPI ends the job. */
#ifndef CLFLEET_MPI_H
#define CLFLEET_MPI_H

#include <clfleet/clfleet.h>

#include <mpi.h>

/* A part of a job: some ranks, with a communicator and devices of their own. */
typedef struct clf_mpi clf_mpi;

/* Makes one part of all the ranks of `comm`, and is collective over them.
 *
 * `selector` is as for clf_fleet_open. The ranks of `comm` on a node share out what it names, so to
 * have parts on one node, use the next two. A card goes to several ranks only if some would have no
 * device, and each rank has the CPU with its share of the cores. To that end this sets PoCL's
 * thread count in the environment, so call it before any other use of OpenCL. */
CLF_API clf_mpi *clf_mpi_open(MPI_Comm comm, const char *selector, clf_error **error);

/* Likewise, but makes `count` parts, which take so many ranks each, in order. */
CLF_API clf_mpi *clf_mpi_open_by_sizes(MPI_Comm comm, const int *sizes, unsigned count,
                                       const char *selector, clf_error **error);

/* Likewise, with a part for each program of `mpirun -n 6 a : -n 4 b`. */
CLF_API clf_mpi *clf_mpi_open_by_program(MPI_Comm comm, const char *selector, clf_error **error);

/* This rank's part, counted from 0 in the order of the sizes or programs. */
CLF_API unsigned clf_mpi_index(const clf_mpi *part);

/* These belong to the part. The layer's own messages never use that communicator. */
CLF_API MPI_Comm clf_mpi_comm(const clf_mpi *part);
CLF_API clf_fleet *clf_mpi_fleet(const clf_mpi *part);

/* Collective. Returns whether no rank has an error. Call it after work that may fail on one alone.
 */
CLF_API bool clf_mpi_agree(clf_mpi *part, clf_error **error);

/* Collective. Gives this rank's speed, in any unit that all use, for arrays and launches made from
 * now on. A rank of speed 0 gets no rows. Until then, ranks with like devices count as equal, and
 * those that differ are timed as the part opens. */
CLF_API bool clf_mpi_speed(clf_mpi *part, double speed, clf_error **error);

/* This rank's share of so many rows, by the speeds. It may be empty. */
CLF_API clf_interval clf_mpi_rows(const clf_mpi *part, size_t rows);

/* An array of zeros, of which this rank holds that share of the first axis: see clf_array_spread.
 */
CLF_API clf_array *clf_mpi_array(clf_mpi *part, clf_type type, unsigned axes, const size_t *shape,
                                 clf_error **error);

typedef struct clf_mpi_launch clf_mpi_launch;

/* Collective. Works out each rank's steps, and the rows that must move. Every rank gives the same
 * launch, on its part's fleet, with arrays as clf_joint_new asks. Later setters do not change this.
 */
CLF_API clf_mpi_launch *clf_mpi_prepare(clf_mpi *part, const clf_launch *launch, clf_error **error);

/* Collective. Runs it, and waits. Steps that need no other rank's rows run while those arrive. If
 * it fails, its outputs are marked on every rank as a failed job's are. */
CLF_API bool clf_mpi_run(clf_mpi_launch *launch, clf_error **error);

/* What the last run of a launch from clf_summarize found, in the whole array. */
CLF_API clf_summary *clf_mpi_summary(const clf_mpi_launch *launch, clf_error **error);

/* Likewise for a launch from clf_measure_objects. Every rank gets the whole table. */
CLF_API clf_table *clf_mpi_table(const clf_mpi_launch *launch, clf_error **error);

/* Later releases may add measures. */
typedef enum {
    CLF_MPI_STEPS = 0,         /* Steps that this rank has submitted. */
    CLF_MPI_EARLY_STEPS = 1,   /* Those that it submitted while rows were still on their way. */
    CLF_MPI_BYTES_SENT = 2,    /* Of spread arrays. */
    CLF_MPI_HALO_SECONDS = 3,  /* Moving rows, or waiting for them, with nothing to compute. */
    CLF_MPI_JOB_SECONDS = 4,   /* Computing. */
    CLF_MPI_AGREE_SECONDS = 5, /* Waiting for the other ranks, and merging answers. */
} clf_mpi_measure;

/* The total on this rank, over all the runs so far. An unknown measure gives 0. */
CLF_API double clf_mpi_usage(const clf_mpi_launch *launch, clf_mpi_measure measure);

CLF_API void clf_mpi_launch_release(clf_mpi_launch *launch);

/* Every rank releases its part, and its launches, before MPI_Finalize. */
CLF_API void clf_mpi_release(clf_mpi *part);

#endif
