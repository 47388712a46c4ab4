#include "runtime/tiles/accumulator.h"

#include "base/error.h"
#include "base/locks.h"
#include "base/type.h"
#include "runtime/data/resident.h"

#include <stdlib.h>
#include <string.h>

struct clf_scratch_array {
    struct clf_scratch_array *next;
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
    pthread_mutex_lock(&accumulator->lock);
    bool ok = accumulator->add(accumulator, task, steps, partial, error);
    pthread_mutex_unlock(&accumulator->lock);
    return ok;
}

bool clf_accumulator_new_scratch(clf_accumulator *accumulator, clf_fleet *fleet, clf_type type,
                                 size_t count, clf_array *array, clf_error **error) {
    size_t bytes = count * clf_type_size(type);
    struct clf_scratch_array *scratch = malloc(sizeof *scratch);
    clf_storage *storage = clf_allocated(scratch, error)
                               ? clf_storage_new(fleet, CLF_STORAGE_RESIDENT, bytes, error)
                               : NULL;
    if (!storage) {
        free(scratch);
        return false;
    }
    *scratch = (struct clf_scratch_array){accumulator->scratch_arrays, storage};
    accumulator->scratch_arrays = scratch;
    *array = (clf_array){storage, {0, bytes}, type, .axes = 1, .shape = {count}};
    return true;
}

bool clf_accumulator_has_scratch(const clf_accumulator *accumulator, const clf_storage *storage) {
    const struct clf_scratch_array *scratch = accumulator->scratch_arrays;
    while (scratch && scratch->storage != storage)
        scratch = scratch->next;
    return scratch != NULL;
}

void clf_accumulator_clear(clf_accumulator *accumulator) {
    if (accumulator->clear)
        accumulator->clear(accumulator);
    for (struct clf_scratch_array *scratch; (scratch = accumulator->scratch_arrays);
         free(scratch)) {
        accumulator->scratch_arrays = scratch->next;
        clf_storage_release(scratch->storage);
    }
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
    clf_add_integers(CLF_U64, counts, taken, bytes);
    return true;
}

bool clf_accumulator_close(clf_accumulator *accumulator, const clf_task *task,
                           clf_task **continuation, clf_error **error) {
    *continuation = NULL;
    bool ok = accumulator->close(accumulator, task, continuation, error);
    for (unsigned i = 0; ok && i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        clf_storage *storage = operand->array.storage;
        if (!operand->untiled || !clf_operand_written(operand) || !storage->slabs ||
            (*continuation && !clf_accumulator_has_scratch(accumulator, storage)))
            continue;
        clf_region region = clf_operand_region(operand);
        ok = clf_resident_written(storage, &region, NULL, error);
    }
    return ok;
}
