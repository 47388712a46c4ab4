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

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* A message is some whole runs, or a part of one. */
void clf_mpi_exchange_add(clf_mpi_exchange *exchange, clf_mpi_move move, clf_error **error) {
    clf_byte_box all = move.box;
    size_t runs = all.levels[0].count ? all.levels[0].count : 1, pitch = all.levels[0].pitch;
    size_t each = all.run < CLF_MPI_MAX_MESSAGE ? CLF_MPI_MAX_MESSAGE / all.run : 1;
    for (size_t run = 0; run < runs; run += each) {
        for (size_t at = 0; at < all.run; at += CLF_MPI_MAX_MESSAGE) {
            if (exchange->count == exchange->room && !grow(exchange, error))
                return;
            size_t count = smaller(runs - run, each);
            move.box = (clf_byte_box){all.offset + run * pitch + at,
                                      smaller(all.run - at, CLF_MPI_MAX_MESSAGE),
                                      {{count > 1 ? count : 0, pitch}}};
            exchange->moves[exchange->count++] = move;
        }
    }
}

void clf_mpi_exchange_clear(clf_mpi_exchange *exchange) {
    free(exchange->moves);
    free(exchange->requests);
    free(exchange->statuses);
    *exchange = (clf_mpi_exchange){0};
}

/* Returns the bytes sent. */
static size_t post(const clf_mpi_move *move, clf_joint *joint, MPI_Comm comm, bool has_data,
                   MPI_Request *request, clf_error **error) {
    const clf_byte_box *box = &move->box;
    struct clf_box_level rows = box->levels[0];
    size_t runs = rows.count ? rows.count : 1;
    void *data = NULL;
    if (!move->sends || (has_data && !*error))
        clf_joint_box_data(joint, move->array, !move->sends, box, &data, error);
    bool is_empty = move->sends && (!has_data || *error);

    MPI_Datatype type = MPI_BYTE;
    if (rows.count) {
        MPI_Type_create_hvector((int)runs, (int)box->run, (MPI_Aint)rows.pitch, MPI_BYTE, &type);
        MPI_Type_commit(&type);
    }
    int count = is_empty ? 0 : rows.count ? 1 : (int)box->run;
    if (move->sends)
        MPI_Isend(data, count, type, move->peer, 0, comm, request);
    else
        MPI_Irecv(data, count, type, move->peer, 0, comm, request);
    if (rows.count)
        MPI_Type_free(&type);
    return move->sends && !is_empty ? runs * box->run : 0;
}

size_t clf_mpi_exchange_begin(clf_mpi_exchange *exchange, clf_joint *joint, MPI_Comm comm,
                              bool has_data, clf_error **error) {
    size_t sent = 0;
    for (int i = 0; i < exchange->count; i++)
        sent += post(&exchange->moves[i], joint, comm, has_data, &exchange->requests[i], error);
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
