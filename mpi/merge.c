#include "merge.h"

#include "errors.h"
#include "exchange.h"

#include <stdlib.h>

#define TAG 1

static int message_bytes(size_t left) {
    return (int)(left < CLF_MPI_MAX_MESSAGE ? left : CLF_MPI_MAX_MESSAGE);
}

/* The receiver first says whether it has room. */
static void send(const clf_mpi *part, int peer, const char *data, size_t bytes) {
    bool has_room;
    MPI_Send(&bytes, sizeof bytes, MPI_BYTE, peer, TAG, part->comm);
    MPI_Recv(&has_room, sizeof has_room, MPI_BYTE, peer, TAG, part->comm, MPI_STATUS_IGNORE);
    for (size_t at = 0; has_room && at < bytes; at += CLF_MPI_MAX_MESSAGE)
        MPI_Send(data + at, message_bytes(bytes - at), MPI_BYTE, peer, TAG, part->comm);
}

static char *receive(const clf_mpi *part, int peer, size_t *bytes, clf_error **error) {
    MPI_Recv(bytes, sizeof *bytes, MPI_BYTE, peer, TAG, part->comm, MPI_STATUS_IGNORE);
    char *data = clf_mpi_allocate(*bytes, 1, error);
    bool has_room = data != NULL;
    MPI_Send(&has_room, sizeof has_room, MPI_BYTE, peer, TAG, part->comm);
    *bytes = has_room ? *bytes : 0;
    for (size_t at = 0; at < *bytes; at += CLF_MPI_MAX_MESSAGE)
        MPI_Recv(data + at, message_bytes(*bytes - at), MPI_BYTE, peer, TAG, part->comm,
                 MPI_STATUS_IGNORE);
    return data;
}

/* A rank's children differ from it in one bit that is lower than all of its own. */
bool clf_mpi_merge(const clf_mpi *part, clf_joint *joint, const void *partial, size_t bytes,
                   clf_error **error) {
    int rank = part->rank, bit = 1;
    clf_joint_merge(joint, partial, bytes, error);
    for (; bit < part->ranks && !(rank & bit); bit *= 2) {
        char *data = rank + bit < part->ranks ? receive(part, rank + bit, &bytes, error) : NULL;
        if (data && bytes)
            clf_joint_merge(joint, data, bytes, error);
        free(data);
    }
    clf_joint_take(joint, &partial, &bytes, error);
    char *total = NULL;
    if (rank) {
        send(part, rank - bit, partial, bytes);
        partial = total = receive(part, rank - bit, &bytes, error);
    }
    while (bit /= 2)
        if (rank + bit < part->ranks)
            send(part, rank + bit, partial, bytes);
    if (bytes)
        clf_joint_merge(joint, partial, bytes, error);
    free(total);
    return clf_mpi_all_well(part->comm, error);
}
