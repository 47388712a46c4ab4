#include "exchange.h"

#include "errors.h"

#include <stdlib.h>

static bool grow(clf_mpi_exchange *exchange, clf_error **error) {
    size_t room = 2 * (size_t)exchange->room + 4;
    clf_mpi_move *moves = reallocarray(exchange->moves, room, sizeof *moves);
    exchange->moves = moves ? moves : exchange->moves;
    MPI_Request *requests = reallocarray(exchange->requests, room, sizeof(MPI_Request));
    exchange->requests = requests ? requests : exchange->requests;
    MPI_Status *statuses = reallocarray(exchange->statuses, room, sizeof *statuses);
    exchange->statuses = statuses ? statuses : exchange->statuses;
    if (!moves || !requests || !statuses) {
        clf_mpi_fail(error, CLF_ERROR_MEMORY, "out of host memory");
        return false;
    }
    exchange->room = (int)room;
    return true;
}

void clf_mpi_exchange_add(clf_mpi_exchange *exchange, clf_mpi_move move, clf_error **error) {
    for (size_t left = move.bytes.count; left; left -= move.bytes.count) {
        if (exchange->count == exchange->room && !grow(exchange, error))
            return;
        move.bytes.count = left < CLF_MPI_MAX_MESSAGE ? left : CLF_MPI_MAX_MESSAGE;
        exchange->moves[exchange->count++] = move;
        move.bytes.first += move.bytes.count;
    }
}

void clf_mpi_exchange_clear(clf_mpi_exchange *exchange) {
    free(exchange->moves);
    free(exchange->requests);
    free(exchange->statuses);
    *exchange = (clf_mpi_exchange){0};
}

size_t clf_mpi_exchange_begin(clf_mpi_exchange *exchange, clf_joint *joint, MPI_Comm comm,
                              bool has_data, clf_error **error) {
    size_t sent = 0;
    for (int i = 0; i < exchange->count; i++) {
        const clf_mpi_move *move = &exchange->moves[i];
        void *data = NULL;
        if (!move->sends || (has_data && !*error))
            clf_joint_data(joint, move->array, !move->sends, move->bytes, &data, error);
        int count = !move->sends || (has_data && !*error) ? (int)move->bytes.count : 0;
        if (move->sends)
            MPI_Isend(data, count, MPI_BYTE, move->peer, 0, comm, &exchange->requests[i]);
        else
            MPI_Irecv(data, count, MPI_BYTE, move->peer, 0, comm, &exchange->requests[i]);
        sent += move->sends ? (size_t)count : 0;
    }
    exchange->is_over = !exchange->count;
    return sent;
}

bool clf_mpi_exchange_poll(clf_mpi_exchange *exchange) {
    int is_over = exchange->is_over;
    if (!is_over)
        MPI_Testall(exchange->count, exchange->requests, &is_over, exchange->statuses);
    return exchange->is_over = is_over;
}

bool clf_mpi_exchange_end(clf_mpi_exchange *exchange) {
    if (!exchange->is_over)
        MPI_Waitall(exchange->count, exchange->requests, exchange->statuses);
    exchange->is_over = true;
    for (int i = 0; i < exchange->count; i++) {
        int count = 1;
        if (!exchange->moves[i].sends)
            MPI_Get_count(&exchange->statuses[i], MPI_BYTE, &count);
        if (!count)
            return false;
    }
    return true;
}
