#include "assemble.h"

#include "draft.h"
#include "output.h"

#include <stdlib.h>

/* A block has its phis first and its jump last. */
static uint64_t sort_key(value_id value) {
    const draft_entry *entry = &draft.entries[value];
    clf_opcode opcode = entry->instruction.opcode;
    uint64_t part = opcode == CLF_OP_PHI ? 0 : opcode < CLF_OP_JUMP ? 1 : 2;
    return ((uint64_t)entry->block * 3 + part) << 32 | value;
}

static int compare_entries(const void *first, const void *second) {
    uint64_t a = sort_key(*(const value_id *)first), b = sort_key(*(const value_id *)second);
    return (a > b) - (a < b);
}

static clf_instruction renumber(clf_instruction made, const uint32_t *places,
                                clf_incoming *incomings, uint32_t *incoming_count) {
    uint32_t *operands[] = {&made.a, &made.b, &made.c};
    for (unsigned i = 0; i < clf_operand_count(made.opcode); i++)
        *operands[i] = places[*operands[i]];
    if (made.opcode == CLF_OP_STORE && made.c != CLF_NO_VALUE)
        made.c = places[made.c];
    if (made.opcode == CLF_OP_PHI) {
        const clf_incoming *drafted = draft.incomings + made.a;
        made.a = *incoming_count;
        for (uint32_t i = 0; i < made.b; i++)
            incomings[(*incoming_count)++] =
                (clf_incoming){drafted[i].block, places[drafted[i].value]};
    }
    return made;
}

clf_slice assemble(const block_order *order, const bool *is_needed) {
    uint32_t count = 0, incoming_count = 0;
    value_id *kept = allocate(draft.entry_count, sizeof *kept);
    for (value_id i = 0; i < draft.entry_count; i++)
        if (is_needed[i])
            kept[count++] = i;
    qsort(kept, count, sizeof *kept, compare_entries);
    uint32_t *places = allocate(draft.entry_count, sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        places[kept[i]] = i;

    clf_instruction *instructions = allocate(count, sizeof *instructions);
    clf_incoming *incomings = allocate(draft.incoming_count, sizeof *incomings);
    clf_block *blocks = allocate(order->count, sizeof *blocks);
    for (uint32_t i = 0, block = 0, first = 0; i < count; i++) {
        instructions[i] = renumber(instruction_at(kept[i]), places, incomings, &incoming_count);
        if (instructions[i].opcode < CLF_OP_JUMP)
            continue;
        blocks[block] = (clf_block){first, i + 1, order->loop_ends[block]};
        first = blocks[block++].end;
    }
    free(places);
    free(kept);
    if (count > CLF_MAX_INSTRUCTIONS || incoming_count > CLF_MAX_SLICE_INCOMINGS)
        give_up(CLF_SLICER_OBSTACLE, "its addresses and branches take more than %d instructions",
                CLF_MAX_INSTRUCTIONS);
    return (clf_slice){.flags = draft.flags,
                       .alignment = draft.alignment,
                       .object_count = draft.object_count,
                       .block_count = order->count,
                       .instruction_count = count,
                       .incoming_count = incoming_count,
                       .objects = draft.objects,
                       .blocks = blocks,
                       .instructions = instructions,
                       .incomings = incomings,
                       .parameter_count = draft.parameter_count};
}
