#include "runtime/tiles/accumulator.h"

#include "base/error.h"
#include "base/locks.h"
#include "base/type.h"
#include "runtime/data/resident.h"

#include <stdlib.h>
#include <string.h>

struct clf_accumulator_table {
    struct clf_accumulator_table *next;
    clf_storage *storage;
};

clf_accumulator *clf_accumulator_open(const clf_task *task, clf_error **error) {
    clf_accumulator *accumulator = task->new_accumulator(task, error);
    if (accumulator)
        accumulator->lock = CLF_BRIEF_LOCK;
    return accumulator;
}

bool clf_accumulator_add(clf_accumulator *accumulator, const clf_task *task, clf_range steps,
                         const void *partial, clf_error **error) {
    if (accumulator->locks_itself)
        return accumulator->add(accumulator, task, steps, partial, error);
    pthread_mutex_lock(&accumulator->lock);
    bool ok = accumulator->add(accumulator, task, steps, partial, error);
    pthread_mutex_unlock(&accumulator->lock);
    return ok;
}

bool clf_accumulator_new_table(clf_accumulator *accumulator, clf_fleet *fleet, clf_type type,
                               size_t count, clf_array *array, clf_error **error) {
    size_t bytes;
    if (__builtin_mul_overflow(count, clf_type_size(type), &bytes))
        return clf_allocated(NULL, error);
    struct clf_accumulator_table *table = malloc(sizeof *table);
    clf_storage *storage = clf_allocated(table, error)
                               ? clf_storage_new(fleet, CLF_STORAGE_UNPINNED, bytes, error)
                               : NULL;
    if (!storage) {
        free(table);
        return false;
    }
    *table = (struct clf_accumulator_table){accumulator->tables, storage};
    accumulator->tables = table;
    *array = (clf_array){storage, {0, bytes}, type, .axes = 1, .shape = {count}};
    return true;
}

static bool is_table(const clf_accumulator *accumulator, const clf_storage *storage) {
    const struct clf_accumulator_table *table = accumulator->tables;
    while (table && table->storage != storage)
        table = table->next;
    return table != NULL;
}

void clf_accumulator_clear(clf_accumulator *accumulator) {
    if (accumulator->clear)
        accumulator->clear(accumulator);
    for (struct clf_accumulator_table *table; (table = accumulator->tables); free(table)) {
        accumulator->tables = table->next;
        clf_storage_release(table->storage);
    }
}

void clf_accumulator_free(clf_accumulator *accumulator) {
    if (accumulator && accumulator->release)
        accumulator->release(accumulator);
    free(accumulator);
}

bool clf_accumulator_refuse(clf_error **error) {
    CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the processes do not all run the same reduction");
    return false;
}

void clf_accumulator_take_counts(uint64_t *counts, size_t bins, FILE *to) {
    fwrite(counts, sizeof *counts, bins, to);
    memset(counts, 0, bins * sizeof *counts);
}

bool clf_accumulator_merge_counts(uint64_t *counts, size_t bins, const void *taken, size_t bytes,
                                  clf_error **error) {
    if (bytes != bins * sizeof *counts)
        return clf_accumulator_refuse(error);
    clf_merge_into((clf_merge){.kind = CLF_MERGE_ADD, .bytes = sizeof *counts}, counts, taken,
                   bytes);
    return true;
}

/* Other jobs were ordered by the first task's operands, so no round may go beyond them. */
static bool is_declared(const clf_task *first, const clf_operand *operand) {
    clf_use use = clf_operand_use(operand);
    for (unsigned i = 0; i < first->operand_count; i++) {
        clf_use declared = clf_operand_use(&first->operands[i]);
        if (clf_use_covers(&declared, &use) && (declared.exclusive || !use.exclusive))
            return true;
    }
    return !clf_range_size(use.addresses);
}

static bool check_continuation(const clf_accumulator *accumulator, const clf_task *first,
                               const clf_task *task, clf_error **error) {
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++) {
        if (!is_declared(first, o) && !is_table(accumulator, o->array.storage)) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                     "a later round would %s `%s`, which the job did not declare",
                     clf_operand_is_output(o) ? "write" : "read", o->name);
            return false;
        }
    }
    return true;
}

bool clf_accumulator_close(clf_accumulator *accumulator, const clf_task *first,
                           const clf_task *task, clf_task **continuation, clf_error **error) {
    *continuation = NULL;
    bool ok = accumulator->close(accumulator, task, continuation, error);
    for (const clf_operand *o = task->operands; ok && o < task->operands + task->operand_count;
         o++) {
        if (!o->accumulated || !o->array.storage->slabs)
            continue;
        clf_region region = clf_operand_region(o);
        ok = clf_resident_written(o->array.storage, &region, NULL, error);
    }
    ok = ok && (!*continuation || check_continuation(accumulator, first, *continuation, error));
    if (!ok && *continuation) {
        clf_task_release(*continuation);
        *continuation = NULL;
    }
    return ok;
}
