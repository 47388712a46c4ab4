/* For tests that every rank runs: an array that is spread, beside a whole one with the same data,
 * on which the rank works out by itself what the result should be. */
#ifndef TESTS_MPI_TWINS_H
#define TESTS_MPI_TWINS_H

#include "library/support.h"

#include <clfleet/mpi.h>

extern clf_mpi *part;
extern int rank, ranks;

enum {
    WHOLE,
    SPREAD
};

typedef struct {
    clf_array *as[2];
    clf_interval rows;
    size_t row_bytes;
} twins;

/* Floats span many powers of two and both signs. Integers are from 0 to `most`, as u8 or u32. */
twins make_twins(uint64_t *seed, clf_type type, unsigned axes, const size_t *shape, size_t most);

/* Compares the rows that this rank holds, and releases both. */
void end_twins(twins *pair);

/* Gives each rank a speed from 0 to 1000, so that some get no rows and some very few. */
void shuffle_speeds(uint64_t *seed);

clf_mpi_launch *prepare(clf_launch *launch); /* It releases the launch. */
void run_together(clf_mpi_launch *launch);

/* Runs the first launch alone and the second on all ranks, so many times, and releases them. */
void run_both(clf_launch *whole, clf_launch *spread, int times);

/* A main. A failed assertion aborts, so that mpirun ends the other ranks. */
int run_on_ranks(const struct CMUnitTest *tests, size_t count, int argc, char **argv);

#endif
