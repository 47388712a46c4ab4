#include "kernel/check/unsplit.h"

#include <string.h>

#define EVERY_ARRAY UINT64_MAX

/* Arrays whose bit is set in `others` are surrounded by a different poison from the rest. */
static clf_fault run_once(clf_rig *rig, uint64_t others, bool compares) {
    for (unsigned i = 0; i < rig->count; i++) {
        const clf_rig_array *array = &rig->arrays[i];
        clf_rig_poison_outside(rig, array,
                               others >> i & 1 ? CLF_POISON_GREATEST : CLF_POISON_LEAST);
        clf_rig_restore(rig, array, array->extent);
    }
    clf_rig_run(rig, rig->items);
    for (unsigned i = 0; i < rig->count; i++)
        if (clf_rig_written_outside(rig, &rig->arrays[i]))
            return (clf_fault){.kind = CLF_FAULT_FAR_WRITE, .culprit = &rig->arrays[i]};

    clf_fault fault = {0};
    for (unsigned i = 0; !rig->error && !fault.kind && i < rig->count; i++) {
        const clf_rig_array *array = &rig->arrays[i];
        if (!clf_rig_is_changed(array) &&
            rig->op->kernel->signature->parameters[array->use->parameter].is_const)
            continue;
        const char *actual = clf_rig_read(rig, array, array->extent);
        if (!clf_rig_is_changed(array))
            fault =
                clf_compare(rig, CLF_FAULT_CHANGED, array, array->extent, actual, array->initial);
        else if (compares)
            fault =
                clf_compare(rig, CLF_FAULT_WRONG, array, array->extent, actual, array->expected);
        else
            memcpy(array->expected, actual, clf_range_size(array->extent));
    }
    return fault;
}

clf_fault clf_run_unsplit(clf_rig *rig) {
    clf_fault fault = run_once(rig, 0, false);
    if (!fault.kind && !rig->error)
        fault = run_once(rig, EVERY_ARRAY, true);
    if (fault.kind != CLF_FAULT_WRONG)
        return fault;
    fault.kind = CLF_FAULT_UNSTABLE;
    if (run_once(rig, 0, true).kind)
        return fault;
    /* The poisons change one by one, until the result does. */
    for (unsigned i = 0; !fault.culprit && i < rig->count; i++) {
        if (run_once(rig, ((uint64_t)2 << i) - 1, true).kind) {
            fault.kind = CLF_FAULT_FAR_READ;
            fault.culprit = &rig->arrays[i];
        }
    }
    return fault;
}
