/* What the audits share. */
#include "audit.h"

#include <inttypes.h>

bool is_true_of(clf_merging merging, const byte_access *write) {
    if (!merging.bytes)
        return true;
    if (merging.atomic != CLF_ATOMIC_OTHER)
        return write->atomic == merging.atomic && write->width == merging.bytes;
    uint64_t place = (uint64_t)write->offset % merging.bytes;
    return !write->reads && write->value == (uint8_t)(merging.constant >> 8 * place);
}

size_t nth_byte_of(const clf_byte_box *box, size_t n) {
    size_t offset = box->offset + n % box->run;
    n /= box->run;
    for (unsigned level = 0; level < clf_box_levels(box); level++) {
        offset += n % box->levels[level].count * box->levels[level].pitch;
        n /= box->levels[level].count;
    }
    return offset;
}

bool allows_all_accesses(const sample *s, access_rule *allows, const void *user) {
    const memory *real = &s->real.memory;
    for (const byte_access *a = real->accesses; a < real->accesses + real->access_count; a++) {
        if (allows(user, a))
            continue;
        print_error("The %s of byte %" PRId64 " of a%u by work-item %u is not allowed for.\n",
                    a->writes ? "write" : "read", a->offset, FIRST_ARRAY + a->array, a->item);
        return false;
    }
    return true;
}
