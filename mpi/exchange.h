/* Bytes of a joint's spread arrays, on their way between this rank and others. Each goes from its
 * place in one rank's array to the same place in another's. */
#ifndef CLF_MPI_EXCHANGE_H
#define CLF_MPI_EXCHANGE_H

#include <clfleet/mpi.h>

/* MPI 3 counts in `int`. */
#define CLF_MPI_MAX_MESSAGE ((size_t)1 << 30)

typedef struct {
    unsigned array;
    int peer;
    bool sends;
    clf_byte_box box; /* It has one level at most. */
} clf_mpi_move;

/* It starts as zeros. Two ranks list the moves between them in the same order. */
typedef struct {
    clf_mpi_move *moves;
    MPI_Request *requests;
    MPI_Status *statuses;
    int count, room;
    bool is_over;
} clf_mpi_exchange;

/* Adds as many messages as the move takes. */
void clf_mpi_exchange_add(clf_mpi_exchange *exchange, clf_mpi_move move, clf_error **error);
void clf_mpi_exchange_clear(clf_mpi_exchange *exchange);

/* Posts every message, even after an error, since peers wait for them. A rank that lacks good data
 * sends empty ones. Returns the bytes sent. */
size_t clf_mpi_exchange_begin(clf_mpi_exchange *exchange, clf_joint *joint, MPI_Comm comm,
                              bool has_data, clf_error **error);

/* Lets MPI make progress, and returns whether all has been sent and received. */
bool clf_mpi_exchange_poll(clf_mpi_exchange *exchange);

/* Waits for every message. Returns false if a peer lacked its data, in which case some rank has an
 * error. */
bool clf_mpi_exchange_end(clf_mpi_exchange *exchange);

#endif
