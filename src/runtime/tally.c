#include "runtime/tally.h"

#include "base/locks.h"
#include "runtime/resident.h"

clf_tally *clf_tally_open(const clf_task *task, clf_error **error) {
    clf_tally *tally = task->new_tally(task, error);
    if (tally)
        tally->lock = CLF_BRIEF_LOCK;
    return tally;
}

bool clf_tally_add(clf_tally *tally, const clf_task *task, clf_range steps, const void *partial,
                   clf_error **error) {
    pthread_mutex_lock(&tally->lock);
    bool ok = tally->add(tally, task, steps, partial, error);
    pthread_mutex_unlock(&tally->lock);
    return ok;
}

bool clf_tally_close(clf_tally *tally, const clf_task *task, clf_task **sequel, clf_error **error) {
    *sequel = NULL;
    bool ok = tally->close(tally, task, sequel, error);
    for (unsigned i = 0; ok && !*sequel && i < task->operand_count; i++) {
        const clf_operand *operand = &task->operands[i];
        if (operand->untiled && clf_operand_written(operand) && operand->array.storage->slabs)
            ok = clf_resident_written(operand->array.storage, operand->array.bytes, NULL, error);
    }
    return ok;
}
