#include "kernel/check/fault.h"

#include "base/type.h"

#include <string.h>

clf_fault clf_compare(const clf_rig *rig, clf_fault_kind kind, const clf_rig_array *array,
                      clf_range range, const char *actual, const char *expected) {
    if (rig->error || memcmp(actual, expected, clf_range_size(range)) == 0)
        return (clf_fault){0};
    clf_type type = array->operand->array.type;
    size_t size = clf_type_size(type);
    /* The fourth number of a vector of three may be anything. */
    bool is_padded = rig->op->kernel->signature->parameters[array->use->parameter].components == 3;
    for (size_t at = 0; at < clf_range_size(range); at += size)
        if (memcmp(actual + at, expected + at, size) != 0 && !(is_padded && at / size % 4 == 3))
            return (clf_fault){.kind = kind,
                               .array = array,
                               .byte = range.begin + at,
                               .actual = clf_load_number(type, actual + at),
                               .expected = clf_load_number(type, expected + at)};
    return (clf_fault){0};
}
