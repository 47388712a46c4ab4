/* Which of a node's cards and cores go to each of its ranks. These are pure functions. */
#ifndef CLF_MPI_DEAL_H
#define CLF_MPI_DEAL_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define CLF_MPI_MAX_CARDS 64

/* What one rank's selector names. A launcher may show each rank different cards. */
typedef struct {
    int part;
    bool has_cpu;
    unsigned count;
    uint64_t cards[CLF_MPI_MAX_CARDS]; /* A card has the same key in every rank. */
    bool taken[CLF_MPI_MAX_CARDS];
} clf_mpi_hand;

/* Sets `taken`, which starts as zeros. Each card goes to one rank, evenly among ranks and then
 * among parts. A rank that is left with no device at all shares the card that fewest use. */
void clf_mpi_deal(clf_mpi_hand *hands, int ranks);

/* Once the cards are dealt: the most ranks that use one of this rank's cards, or 1. */
int clf_mpi_sharers(const clf_mpi_hand *hands, int ranks, int rank);

/* The threads that a rank should run, of at least 1, given the cores that each may use. */
unsigned clf_mpi_share_of_cores(const cpu_set_t *cores, int ranks, int rank);

#endif
