#include "draft.h"

#include "base/sizes.h"
#include "map.h"
#include "output.h"

#define MAX_ENTRIES (1 << 22)

struct draft draft;

bool is_constant(value_id value, int64_t *number) {
    *number = instruction_at(value).number;
    return instruction_at(value).opcode == CLF_OP_CONSTANT;
}

static bool is_uniform(clf_instruction made) {
    if (made.opcode < CLF_OP_ADD)
        return made.opcode == CLF_OP_CONSTANT || made.opcode == CLF_OP_SCALAR;
    unsigned count = clf_operand_count(made.opcode);
    return count > 0 && draft.entries[made.a].is_uniform &&
           (count < 2 || draft.entries[made.b].is_uniform) &&
           (count < 3 || draft.entries[made.c].is_uniform);
}

value_id emit(clf_opcode opcode, unsigned width, uint32_t a, uint32_t b, uint32_t c) {
    if (draft.entry_count == MAX_ENTRIES)
        give_up(CLF_SLICER_OBSTACLE, "it has more than %d operations on vectors' components",
                MAX_ENTRIES);
    clf_instruction made = {(uint16_t)opcode, (uint16_t)width, a, b, c, 0};
    draft.entries = grow(draft.entries, draft.entry_count, sizeof *draft.entries);
    draft.entries[draft.entry_count] =
        (draft_entry){.instruction = made, .block = draft.block, .is_uniform = is_uniform(made)};
    return draft.entry_count++;
}

value_id emit_leaf(clf_opcode opcode, unsigned width, uint32_t a, int64_t number) {
    static map leaves;
    uint64_t key = (uint64_t)a << 32 | width << 16 | opcode;
    value_id leaf = map_get(&leaves, key, (uint64_t)number);
    if (leaf == ABSENT) {
        leaf = emit(opcode, width, a, 0, 0);
        draft.entries[leaf].instruction.number = number;
        draft.entries[leaf].block = 0;
        map_set(&leaves, key, (uint64_t)number, leaf);
    }
    return leaf;
}

value_id emit_constant(unsigned width, int64_t number) {
    return emit_leaf(CLF_OP_CONSTANT, width, 0, clf_sign_extend((uint64_t)number, width));
}

value_id emit_unknown(unsigned width) {
    return emit(CLF_OP_UNKNOWN, width, 0, 0, 0);
}

value_id emit_between(unsigned width, int64_t least, int64_t most) {
    value_id low = emit_constant(width, least), high = emit_constant(width, most);
    return low == high ? low : emit(CLF_OP_BETWEEN, width, low, high, 0);
}

value_id emit_object(clf_object object) {
    if (draft.object_count == CLF_MAX_OBJECTS)
        give_up(CLF_SLICER_OBSTACLE, "it has more than %d arrays and __local variables",
                CLF_MAX_OBJECTS);
    if (object.kind != CLF_OBJECT_ARRAY)
        draft.flags |= CLF_SHARES_LOCAL | CLF_SEES_GROUPS;
    draft.objects[draft.object_count] = object;
    return emit_leaf(CLF_OP_OBJECT, 0, draft.object_count++, 0);
}

value_id emit_binary(clf_opcode opcode, value_id a, value_id b) {
    int64_t x, y;
    bool adds = opcode == CLF_OP_ADD, multiplies = opcode == CLF_OP_MUL;
    if ((adds || multiplies) && is_constant(a, &x) && is_constant(b, &y))
        return emit_constant(
            width_of(a), (int64_t)(adds ? (uint64_t)x + (uint64_t)y : (uint64_t)x * (uint64_t)y));
    bool shifts = opcode == CLF_OP_SHL || opcode == CLF_OP_LSHR;
    if (is_constant(b, &y) && (multiplies ? y == 1 : (adds || shifts) && y == 0))
        return a;
    if (adds && is_constant(a, &x) && x == 0)
        return b;
    return emit(opcode, width_of(a), a, b, 0);
}

value_id emit_with_constant(clf_opcode opcode, value_id a, int64_t b) {
    return emit_binary(opcode, a, emit_constant(width_of(a), b));
}

/* A comparison of vectors gives masks: bits that are sign-extended, and then perhaps combined.
 * Returns the bit behind a mask, or CLF_NO_VALUE. */
static value_id bit_of_mask(value_id mask, unsigned depth) {
    clf_instruction made = instruction_at(mask);
    if (made.opcode == CLF_OP_SEXT && width_of(made.a) == 1)
        return made.a;
    if (!depth || (made.opcode != CLF_OP_AND && made.opcode != CLF_OP_OR))
        return CLF_NO_VALUE;
    value_id a = bit_of_mask(made.a, depth - 1), b = bit_of_mask(made.b, depth - 1);
    return a == CLF_NO_VALUE || b == CLF_NO_VALUE ? CLF_NO_VALUE : emit_binary(made.opcode, a, b);
}

value_id emit_comparison(clf_opcode opcode, value_id a, value_id b) {
    int64_t x, y;
    if (is_constant(a, &x) && is_constant(b, &y) && (opcode == CLF_OP_SLE || opcode == CLF_OP_ULE))
        return emit_constant(1, opcode == CLF_OP_SLE ? x <= y : (uint64_t)x <= (uint64_t)y);
    bool tests_mask = (opcode == CLF_OP_SLT || opcode == CLF_OP_NE) && is_constant(b, &y) && y == 0;
    value_id bit = tests_mask ? bit_of_mask(a, 4) : CLF_NO_VALUE;
    if (opcode == CLF_OP_NE && tests_mask && instruction_at(a).opcode == CLF_OP_ZEXT &&
        width_of(instruction_at(a).a) == 1)
        bit = instruction_at(a).a;
    return bit != CLF_NO_VALUE ? bit : emit(opcode, 1, a, b, 0);
}

value_id emit_is_negative(value_id value) {
    return emit_comparison(CLF_OP_SLT, value, emit_constant(width_of(value), 0));
}

value_id emit_select(value_id bit, value_id if_set, value_id if_clear) {
    int64_t known;
    if (is_constant(bit, &known) || if_set == if_clear)
        return known ? if_set : if_clear;
    return emit(CLF_OP_SELECT, width_of(if_set), bit, if_set, if_clear);
}

value_id emit_resize(value_id value, unsigned width, bool is_signed) {
    unsigned from = width_of(value);
    int64_t number;
    if (from == width)
        return value;
    if (is_constant(value, &number))
        return emit_constant(
            width, is_signed ? number : (int64_t)((uint64_t)number & UINT64_MAX >> (64 - from)));
    clf_opcode extension = is_signed ? CLF_OP_SEXT : CLF_OP_ZEXT;
    return emit(width < from ? CLF_OP_TRUNC : extension, width, value, 0, 0);
}

value_id emit_offset(value_id pointer, value_id bytes) {
    int64_t number;
    if (is_constant(bytes, &number) && number == 0)
        return pointer;
    return emit(CLF_OP_OFFSET, 0, pointer, emit_resize(bytes, 64, true), 0);
}

value_id emit_access(clf_opcode opcode, value_id pointer, value_id bytes, uint64_t alignment) {
    value_id access = emit(opcode, 0, pointer, emit_resize(bytes, 64, false),
                           opcode == CLF_OP_STORE ? CLF_NO_VALUE : 0);
    draft.entries[access].alignment = (uint32_t)clf_min(alignment, CLF_MAX_ALIGNMENT);
    return access;
}

void emit_escape(value_id pointer, value_id compared) {
    emit(CLF_OP_ESCAPE, 0, pointer, compared, 0);
}

void emit_hidden_loop(value_id rounds) {
    emit(CLF_OP_HIDDEN_LOOP, 0, emit_resize(rounds, 64, false), 0, 0);
}
