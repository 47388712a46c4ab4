#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

/* Other ranks get the texts cut to these sizes, so that telling them can't run out of memory. */
typedef struct {
    clf_code code;
    char message[8192], log[32768];
} notice;

bool clf_mpi_fail(clf_error **error, clf_code code, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    clf_error_raise(code, message, NULL, error);
    return false;
}

void *clf_mpi_allocate(size_t count, size_t size, clf_error **error) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        clf_mpi_fail(error, CLF_ERROR_MEMORY, "out of host memory");
    return memory;
}

static void tell(MPI_Comm comm, int rank, int culprit, clf_error **error) {
    notice told = {0};
    if (rank == culprit) {
        told.code = clf_error_code(*error);
        snprintf(told.message, sizeof told.message, "rank %d: %s", rank, clf_error_message(*error));
        snprintf(told.log, sizeof told.log, "%s", clf_error_log(*error));
    }
    MPI_Bcast(&told, sizeof told, MPI_BYTE, culprit, comm);
    clf_error_raise(told.code, told.message, told.log, error);
}

bool clf_mpi_all_alike(MPI_Comm comm, uint64_t hash, const char *complaint, clf_error **error) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    int64_t least[] = {*error ? rank : INT64_MAX, (int64_t)hash, ~(int64_t)hash};
    MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, comm);
    if (least[0] == INT64_MAX)
        return least[1] == ~least[2] || clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "%s", complaint);
    tell(comm, rank, (int)least[0], error);
    return false;
}

bool clf_mpi_all_well(MPI_Comm comm, clf_error **error) {
    return clf_mpi_all_alike(comm, 0, "", error);
}

uint64_t clf_mpi_hash(uint64_t hash, const void *bytes, size_t count) {
    return XXH3_64bits_withSeed(bytes, count, hash);
}

uint64_t clf_mpi_hash_text(uint64_t hash, const char *text) {
    return clf_mpi_hash(hash, text, strlen(text));
}
