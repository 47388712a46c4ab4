#include "analysis/usage.h"

#include <stdlib.h>

/* A pointer goes round a loop in each sweep. One that takes more is taken to point anywhere. */
#define MOST_SWEEPS 16

/* A bit for each object. */
static uint64_t objects_of(const clf_slice *slice, const clf_instruction *pointer,
                           const uint64_t *objects) {
    uint64_t found = 0;
    for (uint32_t i = 0; pointer->opcode == CLF_OP_PHI && i < pointer->b; i++)
        found |= objects[slice->incomings[pointer->a + i].value];
    return pointer->opcode == CLF_OP_OBJECT     ? (uint64_t)1 << pointer->a
           : pointer->opcode == CLF_OP_ANYWHERE ? UINT64_MAX
           : pointer->opcode == CLF_OP_OFFSET   ? objects[pointer->a]
           : pointer->opcode == CLF_OP_SELECT   ? objects[pointer->b] | objects[pointer->c]
                                                : found;
}

static bool trace_pointers(const clf_slice *slice, uint64_t *objects) {
    bool has_grown = true;
    for (unsigned sweep = 0; has_grown && sweep < MOST_SWEEPS; sweep++) {
        has_grown = false;
        for (uint32_t i = 0; i < slice->instruction_count; i++) {
            uint64_t found = objects_of(slice, &slice->instructions[i], objects);
            has_grown |= found != objects[i];
            objects[i] = found;
        }
    }
    return !has_grown;
}

bool clf_add_usage(const clf_slice *slice, clf_parameter_usage *usages) {
    uint64_t *objects = calloc(slice->instruction_count, sizeof *objects);
    if (!objects)
        return false;
    uint64_t read = trace_pointers(slice, objects) ? 0 : UINT64_MAX, written = read, stored = 0;
    for (uint32_t i = 0; i < slice->instruction_count; i++) {
        const clf_instruction *instruction = &slice->instructions[i];
        clf_opcode opcode = instruction->opcode;
        if (opcode == CLF_OP_SCALAR)
            usages[instruction->a].steers = true;
        if (opcode == CLF_OP_LOAD || opcode == CLF_OP_ATOMIC || opcode == CLF_OP_ESCAPE)
            read |= objects[instruction->a];
        if (opcode > CLF_OP_LOAD && opcode <= CLF_OP_ESCAPE)
            written |= objects[instruction->a];
        if (opcode > CLF_OP_LOAD && opcode < CLF_OP_ESCAPE && objects[instruction->a] != UINT64_MAX)
            stored |= objects[instruction->a];
    }
    for (uint32_t i = 0; i < slice->object_count; i++) {
        if (slice->objects[i].kind != CLF_OBJECT_ARRAY)
            continue;
        usages[slice->objects[i].parameter].is_read |= read >> i & 1;
        usages[slice->objects[i].parameter].is_written |= written >> i & 1;
        usages[slice->objects[i].parameter].has_store |= stored >> i & 1;
    }
    free(objects);
    return true;
}
