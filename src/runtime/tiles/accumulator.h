/* An accumulator is one job's account of the partials that its tiles send back. It may then have
 * the job go on with another task, which is how work of several rounds stays one job. */
#ifndef CLF_RUNTIME_TILES_ACCUMULATOR_H
#define CLF_RUNTIME_TILES_ACCUMULATOR_H

#include "runtime/task.h"

#include <stdio.h>

/* An operation allocates a struct that starts with this, and that free() can release. It lives as
 * long as the job's handle, which is longer than the task does. */
typedef struct clf_accumulator {
    /* Takes each tile's partial once, at commit: one call at a time, in any order. */
    bool (*add)(struct clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                const void *partial, clf_error **error);

    /* If it is not NULL, this is called once all the task's tiles have been added. It may set
     * `*continuation` to a sealed task, whose partials then come here too. Its operands can be the
     * job's tables, and any part of the first task's operands, with any access that those
     * allow: it can write only their outputs. Streams start again. */
    bool (*close)(struct clf_accumulator *accumulator, const clf_task *task,
                  clf_task **continuation, clf_error **error);

    /* For a joint, before `close`. The first writes out what has been added, and forgets it. The
     * second adds what any process's accumulator wrote, which is aligned for 64 bits. */
    void (*take)(struct clf_accumulator *accumulator, const clf_task *task, FILE *to);
    bool (*merge)(struct clf_accumulator *accumulator, const clf_task *task, const void *taken,
                  size_t bytes, clf_error **error);

    void (*clear)(struct clf_accumulator *accumulator); /* Or NULL. It is called as the job ends. */
    void (*release)(struct clf_accumulator *accumulator); /* Or NULL. It is called last of all. */

    bool locks_itself; /* Calls of `add` may then overlap. */

    struct clf_accumulator_table *tables;
    pthread_mutex_t lock; /* Guards the operation's part while tiles run. */
} clf_accumulator;

/* An operand that an accumulator writes. It must not be a stream. */
static inline clf_operand clf_accumulated_operand(const char *name, const clf_array *array) {
    return (clf_operand){
        name, *array, CLF_WRITE, .untiled = true, .off_slab = true, .accumulated = true};
}

/* Where `add` and `close` write it. */
static inline void *clf_accumulated_data(const clf_operand *operand) {
    return operand->array.storage->host + operand->array.bytes.begin;
}

clf_accumulator *clf_accumulator_open(const clf_task *task, clf_error **error);
bool clf_accumulator_add(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                         const void *partial, clf_error **error);

/* For `close`: sets `array` to `count` zeros in host memory, which last until the job ends. Jobs
 * share their first task, so a job that needs a table at once starts with one of no steps. */
bool clf_accumulator_new_table(clf_accumulator *accumulator, clf_fleet *fleet, clf_type type,
                               size_t count, clf_array *array, clf_error **error);

/* Calls `clear`, and frees the tables. */
void clf_accumulator_clear(clf_accumulator *accumulator);

/* It has been cleared, or is NULL. */
void clf_accumulator_free(clf_accumulator *accumulator);

/* Reports that what was to be merged is of another launch, and returns false. */
bool clf_accumulator_refuse(clf_error **error);

/* `take` and `merge`, for a count in each bin. */
void clf_accumulator_take_counts(uint64_t *counts, size_t bins, FILE *to);
bool clf_accumulator_merge_counts(uint64_t *counts, size_t bins, const void *taken, size_t bytes,
                                  clf_error **error);

/* Calls `close` on a round's `task`. The host then has the only current copy of what the
 * accumulator wrote. A continuation that goes beyond the job's `first` task is an error. */
bool clf_accumulator_close(clf_accumulator *accumulator, const clf_task *first,
                           const clf_task *task, clf_task **continuation, clf_error **error);

#endif
