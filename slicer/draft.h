/* The draft is the whole kernel in a slice's instructions, before what is not needed is cut away.
 * Each function here adds to it, and returns the index of the value that it has made. */
#ifndef SLICER_DRAFT_H
#define SLICER_DRAFT_H

#include "analysis/slice_format.h"

typedef uint32_t value_id;

typedef struct {
    clf_instruction instruction;
    uint32_t block;
    uint32_t alignment; /* That an access assumes. */
    bool is_uniform;    /* It is made only from constants and scalar parameters. */
} draft_entry;

/* An ELSEWHERE with this `number` points into a global variable at program scope. */
#define IN_GLOBAL_VARIABLE 1

/* Entries are in the order in which they were made, whatever their blocks. */
extern struct draft {
    draft_entry *entries;
    clf_incoming *incomings;
    clf_object objects[CLF_MAX_OBJECTS];
    uint32_t entry_count, incoming_count, object_count, parameter_count;
    uint32_t block; /* Where new entries go. */
    uint32_t flags, alignment;
    bool has_global_variables;
} draft;

static inline clf_instruction instruction_at(value_id value) {
    return draft.entries[value].instruction;
}

static inline unsigned width_of(value_id value) {
    return instruction_at(value).width;
}

bool is_constant(value_id value, int64_t *number);

value_id emit(clf_opcode opcode, unsigned width, uint32_t a, uint32_t b, uint32_t c);

/* For what has no operands and never changes. It is made once, in the first block. */
value_id emit_leaf(clf_opcode opcode, unsigned width, uint32_t a, int64_t number);

value_id emit_constant(unsigned width, int64_t number);
value_id emit_unknown(unsigned width);
value_id emit_between(unsigned width, int64_t least, int64_t most);
value_id emit_object(clf_object object);

value_id emit_binary(clf_opcode opcode, value_id a, value_id b);
value_id emit_with_constant(clf_opcode opcode, value_id a, int64_t b);
value_id emit_comparison(clf_opcode opcode, value_id a, value_id b);
value_id emit_is_negative(value_id value);
value_id emit_select(value_id bit, value_id if_set, value_id if_clear);

/* Extends or truncates. */
value_id emit_resize(value_id value, unsigned width, bool is_signed);

/* `bytes` is a signed integer of any width. */
value_id emit_offset(value_id pointer, value_id bytes);

/* `bytes` is an unsigned integer of any width. */
value_id emit_access(clf_opcode opcode, value_id pointer, value_id bytes, uint64_t alignment);

/* `compared` is a pointer that the address is only compared with, or CLF_NO_VALUE. */
void emit_escape(value_id pointer, value_id compared);
void emit_hidden_loop(value_id rounds);

#endif
