#include "part.h"

#include "errors.h"
#include "node.h"

#include <stdlib.h>

/* Sets `*index` to this rank's part of `comm`. It may be collective. */
typedef void chooser(MPI_Comm comm, const void *how, int *index, clf_error **error);

static bool check_comm(MPI_Comm comm, clf_error **error) {
    int has_begun, has_ended, is_inter;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (!has_begun || has_ended)
        return clf_mpi_fail(error, CLF_ERROR_ARGUMENT,
                            "a part opens only between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL)
        return clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "`comm` is MPI_COMM_NULL");
    MPI_Comm_test_inter(comm, &is_inter);
    return !is_inter || clf_mpi_fail(error, CLF_ERROR_ARGUMENT,
                                     "`comm` joins two groups: merge it with MPI_Intercomm_merge");
}

static MPI_Comm private_copy(MPI_Comm comm) {
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
    return copy;
}

/* The caller's communicator handles errors as the one that it came from does. */
static void split(clf_mpi *part, MPI_Comm comm, MPI_Comm all) {
    MPI_Errhandler handler;
    MPI_Comm_split(all, (int)part->index, 0, &part->callers);
    part->comm = private_copy(part->callers);
    MPI_Comm_get_errhandler(comm, &handler);
    MPI_Comm_set_errhandler(part->callers, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_rank(part->comm, &part->rank);
    MPI_Comm_size(part->comm, &part->ranks);
}

static clf_mpi *open_part(MPI_Comm comm, chooser *choose, const void *how, const char *selector,
                          clf_error **error) {
    CLF_MPI_NEED_ERROR(error);
    if (!check_comm(comm, error))
        return NULL;
    MPI_Comm all = private_copy(comm);
    int index = 0, sharers = 1;
    if (choose)
        choose(all, how, &index, error);
    clf_mpi *part = clf_mpi_allocate(1, sizeof *part, error);
    clf_fleet *fleet = clf_mpi_open_fleet(all, index, selector, &sharers, error);
    if (fleet && part) {
        *part = (clf_mpi){.references = 1, .index = (unsigned)index, .fleet = fleet};
        split(part, comm, all);
        part->cuts = clf_mpi_allocate((size_t)part->ranks + 1, sizeof *part->cuts, error);
        part->reports = clf_mpi_allocate((size_t)part->ranks, sizeof *part->reports, error);
        if (clf_mpi_all_well(part->comm, error))
            clf_mpi_find_speeds(part, sharers, error);
        if (!clf_mpi_all_well(all, error)) {
            clf_mpi_release(part);
            part = NULL;
        }
    } else {
        free(part);
        part = NULL;
    }
    MPI_Comm_free(&all);
    return part;
}

clf_mpi *clf_mpi_open(MPI_Comm comm, const char *selector, clf_error **error) {
    return open_part(comm, NULL, NULL, selector, error);
}

typedef struct {
    const int *sizes;
    unsigned count;
} size_list;

static void choose_by_size(MPI_Comm comm, const void *how, int *index, clf_error **error) {
    const size_list *list = how;
    unsigned count = clf_mpi_given(list->sizes, "sizes", error) ? list->count : 0;
    int rank, ranks;
    long total = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    for (unsigned i = 0; i < count; i++) {
        if (list->sizes[i] < 1)
            clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "part %u must have a rank or more, not %d", i,
                         list->sizes[i]);
        *index = total <= rank ? (int)i : *index;
        total += list->sizes[i];
    }
    if (total != ranks)
        clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "the parts take %ld ranks, and there are %d", total,
                     ranks);
    clf_mpi_all_alike(comm, clf_mpi_hash(0, list->sizes, count * sizeof *list->sizes),
                      "the ranks do not all give the same sizes", error);
}

clf_mpi *clf_mpi_open_by_sizes(MPI_Comm comm, const int *sizes, unsigned count,
                               const char *selector, clf_error **error) {
    return open_part(comm, choose_by_size, &(size_list){sizes, count}, selector, error);
}

/* MPI keeps the number on the world, whichever of its ranks `comm` has. One program may have none.
 */
static void choose_by_program(MPI_Comm comm, const void *how, int *index, clf_error **error) {
    (void)comm, (void)how, (void)error;
    int *number, is_set;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &is_set);
    *index = is_set && *number > 0 ? *number : 0;
}

clf_mpi *clf_mpi_open_by_program(MPI_Comm comm, const char *selector, clf_error **error) {
    return open_part(comm, choose_by_program, NULL, selector, error);
}

unsigned clf_mpi_index(const clf_mpi *part) {
    return part ? part->index : 0;
}

MPI_Comm clf_mpi_comm(const clf_mpi *part) {
    return part ? part->callers : MPI_COMM_NULL;
}

clf_fleet *clf_mpi_fleet(const clf_mpi *part) {
    return part ? part->fleet : NULL;
}

bool clf_mpi_agree(clf_mpi *part, clf_error **error) {
    CLF_MPI_NEED_ERROR(error);
    return clf_mpi_given(part, "part", error) && clf_mpi_all_well(part->comm, error);
}

void clf_mpi_gather(clf_mpi *part, clf_mpi_report own) {
    MPI_Allgather(&own, sizeof own, MPI_BYTE, part->reports, sizeof own, MPI_BYTE, part->comm);
}

void clf_mpi_release(clf_mpi *part) {
    if (!part || --part->references)
        return;
    clf_fleet_release(part->fleet);
    MPI_Comm_free(&part->comm);
    MPI_Comm_free(&part->callers);
    free(part->reports);
    free(part->cuts);
    free(part);
}
