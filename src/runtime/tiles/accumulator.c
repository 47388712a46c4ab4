#include "runtime/tiles/accumulator.h"

#include "base/error.h"
#include "base/locks.h"
#include "base/type.h"
#include "runtime/data/resident.h"

#include <string.h>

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
    for (unsigned i = 0; ok && !*continuation && i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (operand->untiled && clf_operand_written(operand) && operand->array.storage->slabs)
            ok = clf_resident_written(operand->array.storage, operand->array.bytes, NULL, error);
    }
    return ok;
}
