/* What the audits share. */
#include "audit.h"

#include <inttypes.h>

bool is_true_of(clf_merging merging, const byte_access *write) {
    if (!merging.bytes || (write->is_overwritten && !write->reads))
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

static const byte_access *next_write(const memory *m, size_t *index) {
    while (*index < m->access_count)
        if (m->accesses[(*index)++].writes)
            return &m->accesses[*index - 1];
    return NULL;
}

/* Runs the launch again with wrong values for the reads that are not allowed. */
static bool poison_changes_writes(const sample *s, access_rule *allows, const void *user) {
    evaluation poisoned;
    open_memory(&poisoned.memory);
    poisoned.memory.is_allowed = allows;
    poisoned.memory.user = user;
    evaluate(&s->tree, &s->launch, &poisoned);
    const byte_access *a, *b;
    size_t i = 0, j = 0;
    do {
        a = next_write(&s->real.memory, &i);
        b = next_write(&poisoned.memory, &j);
    } while (a && b && a->array == b->array && a->offset == b->offset && a->value == b->value);
    bool differs = a || b;
    close_memory(&poisoned.memory);
    return differs;
}

bool allows_all_accesses(const sample *s, access_rule *allows, const void *user) {
    const memory *real = &s->real.memory;
    const byte_access *culprit = NULL;
    for (const byte_access *a = real->accesses; a < real->accesses + real->access_count; a++)
        if ((!culprit || (a->writes && !culprit->writes)) && !allows(user, a))
            culprit = a;
    if (!culprit || (!culprit->writes && !poison_changes_writes(s, allows, user)))
        return true;
    print_error("The %s of byte %" PRId64 " of a%u by work-item %u is not allowed for.\n",
                culprit->writes ? "write" : "read", culprit->offset, FIRST_ARRAY + culprit->array,
                culprit->item);
    return false;
}
