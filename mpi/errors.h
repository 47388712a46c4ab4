/* Making an error on one rank, and spreading it to all. Only a collective needs `error` to be
 * given. */
#ifndef CLF_MPI_ERRORS_H
#define CLF_MPI_ERRORS_H

#include <clfleet/mpi.h>

/* Sets `*error` unless it is set, and returns false. */
__attribute__((format(printf, 3, 4))) bool clf_mpi_fail(clf_error **error, clf_code code,
                                                        const char *format, ...);

/* Returns zeros, and sets `*error` if memory has run out. */
void *clf_mpi_allocate(size_t count, size_t size, clf_error **error);

static inline bool clf_mpi_given(const void *argument, const char *name, clf_error **error) {
    if (!argument)
        clf_mpi_fail(error, CLF_ERROR_ARGUMENT, "`%s` is NULL", name);
    return argument != NULL;
}

static inline void clf_mpi_drop_error(clf_error **error) {
    clf_error_release(*error);
}

/* A public function starts with this, since a rank must tell the others what its caller ignores. */
#define CLF_MPI_NEED_ERROR(error)                                                                  \
    __attribute__((cleanup(clf_mpi_drop_error))) clf_error *ignored = NULL;                        \
    (error) = (error) ? (error) : &ignored

/* Collective. Returns whether no rank has an error, and otherwise all then have one. */
bool clf_mpi_all_well(MPI_Comm comm, clf_error **error);

/* Likewise, and it fails too, with `complaint`, unless all give the same `hash`. */
bool clf_mpi_all_alike(MPI_Comm comm, uint64_t hash, const char *complaint, clf_error **error);

/* Adds bytes to such a hash, which starts as 0. */
uint64_t clf_mpi_hash(uint64_t hash, const void *bytes, size_t count);
uint64_t clf_mpi_hash_text(uint64_t hash, const char *text);

#endif
