#include "analysis/slice_format.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

#define ALL_FLAGS (2 * CLF_PRINTS - 1)
#define MAX_PARAMETERS 1024
#define MAX_PARAMETER_BYTES 65536
#define MAX_VARIABLE_BYTES ((uint64_t)1 << 48)

#define NONE UINT32_MAX

/* What checking works out about a block. */
typedef struct {
    uint32_t loop;       /* The header of the innermost loop that it is in, or NONE. */
    uint32_t outer_loop; /* For a header, that of the loop around its own, or NONE. */
    uint32_t predecessors;
    uint32_t last_phi; /* The last one that named it in an incoming, or NONE. */

    /* The tree of dominators, numbered in preorder: it dominates `dominated` blocks from `rank`. */
    uint32_t dominator, rank, dominated, next_rank;
} block_facts;

typedef struct {
    const clf_slice *slice;
    block_facts *facts;
    uint32_t *homes; /* The block of each instruction. */
} checker;

static bool check_objects(const clf_slice *slice) {
    bool is_taken[MAX_PARAMETERS] = {false};
    for (uint32_t i = 0; i < slice->object_count; i++) {
        clf_object object = slice->objects[i];
        if (object.kind == CLF_OBJECT_LOCAL_VARIABLE) {
            if (object.parameter || object.bytes > MAX_VARIABLE_BYTES)
                return false;
        } else if (object.kind > CLF_OBJECT_LOCAL_VARIABLE || object.bytes ||
                   object.parameter >= slice->parameter_count || is_taken[object.parameter]) {
            return false;
        } else {
            is_taken[object.parameter] = true;
        }
    }
    return true;
}

/* Blocks must share out the instructions, and loops must nest. */
static bool check_blocks(const checker *c) {
    const clf_slice *slice = c->slice;
    uint32_t next = 0, loop = NONE, depth = 0;
    for (uint32_t i = 0; i < slice->block_count; i++) {
        clf_block block = slice->blocks[i];
        if (block.first != next || block.end <= next || block.end > slice->instruction_count)
            return false;
        for (; next < block.end; next++)
            c->homes[next] = i;
        for (; loop != NONE && slice->blocks[loop].loop_end == i; depth--)
            loop = c->facts[loop].outer_loop;
        c->facts[i] = (block_facts){.loop = block.loop_end ? i : loop,
                                    .outer_loop = loop,
                                    .last_phi = NONE,
                                    .dominator = NONE,
                                    .dominated = 1};
        uint32_t limit = loop == NONE ? slice->block_count : slice->blocks[loop].loop_end;
        if (block.loop_end &&
            (!i || block.loop_end <= i || block.loop_end > limit || ++depth > CLF_MAX_LOOP_DEPTH))
            return false;
        loop = c->facts[i].loop;
    }
    return next == slice->instruction_count;
}

static bool is_in_loop(const checker *c, uint32_t block, uint32_t header) {
    return header == NONE || (block >= header && block < c->slice->blocks[header].loop_end);
}

static unsigned successors_of(const checker *c, uint32_t block, uint32_t successors[2]) {
    const clf_instruction *jump = &c->slice->instructions[c->slice->blocks[block].end - 1];
    successors[0] = jump->opcode == CLF_OP_JUMP ? jump->a : jump->b;
    successors[1] = jump->c;
    return jump->opcode == CLF_OP_JUMP ? 1 : jump->opcode == CLF_OP_BRANCH ? 2 : 0;
}

/* A dominator always comes before the blocks that it dominates. */
static uint32_t common_dominator(const checker *c, uint32_t a, uint32_t b) {
    while (a != b) {
        if (a > b)
            a = c->facts[a].dominator;
        else
            b = c->facts[b].dominator;
    }
    return a;
}

static bool check_jump(const checker *c, uint32_t from, uint32_t to) {
    if (to >= c->slice->block_count)
        return false;
    block_facts *target = &c->facts[to];
    target->predecessors++;
    if (to <= from)
        return is_in_loop(c, from, to);
    target->dominator =
        target->dominator == NONE ? from : common_dominator(c, target->dominator, from);
    return is_in_loop(c, from, target->outer_loop);
}

/* Every block must be reached from the first. */
static bool check_jumps(const checker *c) {
    for (uint32_t i = 0; i < c->slice->block_count; i++) {
        uint32_t successors[2];
        unsigned count = successors_of(c, i, successors);
        if ((i && c->facts[i].dominator == NONE) || (count == 2 && successors[0] == successors[1]))
            return false;
        for (unsigned k = 0; k < count; k++)
            if (!check_jump(c, i, successors[k]))
                return false;
    }
    return true;
}

static void rank_dominators(const checker *c) {
    block_facts *facts = c->facts;
    for (uint32_t i = c->slice->block_count; i-- > 1;)
        facts[facts[i].dominator].dominated += facts[i].dominated;
    for (uint32_t i = 0; i < c->slice->block_count; i++) {
        if (i) {
            facts[i].rank = facts[facts[i].dominator].next_rank;
            facts[facts[i].dominator].next_rank += facts[i].dominated;
        }
        facts[i].next_rank = facts[i].rank + 1;
    }
}

/* Whether the value has been made on every path to the instruction `user`, in the same round. */
static bool is_available(const checker *c, uint32_t value, uint32_t user) {
    if (value >= user || c->slice->instructions[value].opcode >= CLF_OP_LOAD)
        return false;
    const block_facts *home = &c->facts[c->homes[value]];
    return c->facts[c->homes[user]].rank - home->rank < home->dominated &&
           is_in_loop(c, c->homes[user], home->loop);
}

static bool check_phi(const checker *c, uint32_t index) {
    const clf_slice *slice = c->slice;
    const clf_instruction *phi = &slice->instructions[index];
    uint32_t home = c->homes[index];
    if (!home || phi->b != c->facts[home].predecessors || phi->b > slice->incoming_count ||
        phi->a > slice->incoming_count - phi->b ||
        (index > slice->blocks[home].first && phi[-1].opcode != CLF_OP_PHI))
        return false;
    for (uint32_t i = 0; i < phi->b; i++) {
        clf_incoming in = slice->incomings[phi->a + i];
        if (in.block >= slice->block_count || c->facts[in.block].last_phi == index)
            return false;
        c->facts[in.block].last_phi = index;
        uint32_t successors[2];
        unsigned count = successors_of(c, in.block, successors);
        if (!count || (successors[0] != home && successors[count - 1] != home) ||
            !is_available(c, in.value, slice->blocks[in.block].end - 1) ||
            slice->instructions[in.value].width != phi->width)
            return false;
    }
    return true;
}

static bool check_leaf(const clf_slice *slice, const clf_instruction *made) {
    unsigned width = made->width;
    if (made->opcode == CLF_OP_CONSTANT)
        return width && made->number == clf_sign_extend((uint64_t)made->number, width);
    if (made->opcode == CLF_OP_SCALAR)
        return width && width % 8 == 0 && made->a < slice->parameter_count &&
               (uint64_t)made->number < MAX_PARAMETER_BYTES;
    if (made->opcode == CLF_OP_WORK_DIM)
        return width == 32;
    return made->opcode == CLF_OP_UNKNOWN ? width != 0 : width == 64 && made->a < 3;
}

/* `of` has the widths of the operands. */
static bool check_widths(const clf_slice *slice, const clf_instruction *made, const unsigned *of) {
    unsigned opcode = made->opcode, width = made->width;
    if (opcode == CLF_OP_BETWEEN || (opcode >= CLF_OP_ADD && opcode <= CLF_OP_SMUL24))
        return width && of[0] == width && of[1] == width;
    if (opcode < CLF_OP_ADD)
        return check_leaf(slice, made);
    if (opcode <= CLF_OP_TRUNC)
        return width && of[0] && (opcode == CLF_OP_TRUNC ? width < of[0] : width > of[0]);
    if (opcode <= CLF_OP_SLE)
        return width == 1 && of[0] == of[1];
    if (opcode == CLF_OP_SELECT)
        return of[0] == 1 && of[1] == width && of[2] == width;
    if (width)
        return opcode == CLF_OP_PHI;
    if (opcode == CLF_OP_OBJECT)
        return made->a < slice->object_count;
    if (opcode == CLF_OP_ATOMIC && (uint64_t)made->number > CLF_ATOMIC_XOR)
        return false;
    if (clf_operand_count(opcode) == 2)
        return of[0] == 0 && of[1] == 64;
    return of[0] == (opcode == CLF_OP_HIDDEN_LOOP ? 64 : opcode == CLF_OP_BRANCH);
}

static bool check_stored_value(const checker *c, uint32_t index) {
    const clf_instruction *all = c->slice->instructions, *store = &all[index];
    if (store->c == CLF_NO_VALUE)
        return true;
    unsigned width = is_available(c, store->c, index) ? all[store->c].width : 0;
    return width && width % 8 == 0 && all[store->b].opcode == CLF_OP_CONSTANT &&
           all[store->b].number == width / 8;
}

static bool check_instruction(const checker *c, uint32_t index) {
    const clf_slice *slice = c->slice;
    const clf_instruction *made = &slice->instructions[index];
    bool is_last = index + 1 == slice->blocks[c->homes[index]].end;
    if (made->opcode > CLF_OP_RETURN || made->width > 64 ||
        is_last != (made->opcode >= CLF_OP_JUMP))
        return false;
    const uint32_t operands[] = {made->a, made->b, made->c};
    unsigned widths[3] = {0};
    for (unsigned i = 0; i < clf_operand_count(made->opcode); i++) {
        if (!is_available(c, operands[i], index))
            return false;
        widths[i] = slice->instructions[operands[i]].width;
    }
    return check_widths(slice, made, widths) &&
           (made->opcode != CLF_OP_PHI || check_phi(c, index)) &&
           (made->opcode != CLF_OP_STORE || check_stored_value(c, index));
}

/* Phis take their incomings in turn, so that none is checked, or interpreted, twice over. */
static bool check_incomings(const clf_slice *slice) {
    uint64_t next = 0;
    for (uint32_t i = 0; i < slice->instruction_count; i++) {
        const clf_instruction *phi = &slice->instructions[i];
        if (phi->opcode == CLF_OP_PHI && phi->a != next)
            return false;
        next += phi->opcode == CLF_OP_PHI ? phi->b : 0;
    }
    return next == slice->incoming_count;
}

static bool check(const clf_slice *slice) {
    checker c = {slice, calloc(slice->block_count, sizeof *c.facts),
                 calloc(slice->instruction_count, sizeof *c.homes)};
    bool ok = c.facts && c.homes && check_objects(slice) && check_incomings(slice) &&
              check_blocks(&c) && check_jumps(&c);
    if (ok)
        rank_dominators(&c);
    for (uint32_t i = 0; ok && i < slice->instruction_count; i++)
        ok = check_instruction(&c, i);
    free(c.facts);
    free(c.homes);
    return ok;
}

static bool check_header(const clf_slice_header *h, size_t body_size) {
    return memcmp(h->format, CLF_SLICE_FORMAT, sizeof h->format) == 0 &&
           h->outcome == CLF_SLICER_SLICE && h->flags <= ALL_FLAGS && h->alignment &&
           h->alignment <= CLF_MAX_ALIGNMENT && (h->alignment & (h->alignment - 1)) == 0 &&
           h->parameter_count <= MAX_PARAMETERS && h->object_count <= CLF_MAX_OBJECTS &&
           h->instruction_count <= CLF_MAX_INSTRUCTIONS && h->block_count &&
           h->block_count <= h->instruction_count && h->incoming_count <= CLF_MAX_SLICE_INCOMINGS &&
           body_size == h->object_count * sizeof(clf_object) +
                            h->instruction_count * sizeof(clf_instruction) +
                            h->block_count * sizeof(clf_block) +
                            h->incoming_count * sizeof(clf_incoming);
}

clf_slice *clf_slice_read(const void *data, size_t size) {
    clf_slice_header header;
    if (size < sizeof header)
        return NULL;
    memcpy(&header, data, sizeof header);
    size -= sizeof header;
    clf_slice *slice = check_header(&header, size) ? malloc(sizeof *slice + size) : NULL;
    if (!slice)
        return NULL;
    *slice = (clf_slice){.flags = header.flags,
                         .alignment = header.alignment,
                         .object_count = header.object_count,
                         .block_count = header.block_count,
                         .instruction_count = header.instruction_count,
                         .incoming_count = header.incoming_count,
                         .parameter_count = header.parameter_count};
    slice->objects = memcpy(slice + 1, (const char *)data + sizeof header, size);
    slice->instructions = (const clf_instruction *)(slice->objects + slice->object_count);
    slice->blocks = (const clf_block *)(slice->instructions + slice->instruction_count);
    slice->incomings = (const clf_incoming *)(slice->blocks + slice->block_count);
    if (check(slice))
        return slice;
    free(slice);
    return NULL;
}
