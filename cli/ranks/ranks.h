/* The ranks that mpirun started, which share one command. So that `clfleet` needs no MPI, it is
 * linked with hand_over.c, and becomes `clfleet-mpi`, which is linked with join.c. */
#ifndef CLI_RANKS_RANKS_H
#define CLI_RANKS_RANKS_H

#include "failure.h"

#include <clfleet/clfleet.h>

/* A rank that fails goes straight on to `leave`, which agrees. So each other collective call comes
 * right after an agreement, where the rest learn of that. */
typedef struct {
    clf_fleet *(*open_fleet)(const char *devices, GError **error); /* It lasts until `leave`. */
    bool (*is_first)(void);
    size_t (*index)(void);
    size_t (*count)(void);

    /* Returns whether no rank has an error. Otherwise all then have one. */
    bool (*agree)(GError **error);

    /* Gives every rank the first one's bytes. */
    void (*broadcast)(void *data, int bytes);

    /* Gives every rank the sum of their numbers. */
    guint64 (*add_up)(guint64 own);

    bool (*run)(const clf_launch *launch, clf_error **cause);
    clf_summary *(*summary)(clf_error **cause); /* Of the last run. */
    clf_table *(*table)(clf_error **cause);     /* Likewise. */

    /* The first rank prints any failure. Returns the exit status. */
    int (*leave)(GError **error);
} rank_calls;

/* NULL unless the command is shared. */
extern const rank_calls *ranks;

/* For a command that can be shared. `argv` is all of the program's. This may not return. */
bool ranks_enter(char **argv, GError **error);

/* The same, once it is known to be wanted. Each of the two programs has its own. */
bool ranks_join(char **argv, GError **error);

/* How many ranks the launcher says that it started, or 0. */
gint64 ranks_launched(void);

static inline bool is_first_rank(void) {
    return !ranks || ranks->is_first();
}

#endif
