/* What the slicer writes, in the host's byte order: a header, and then either a slice's objects,
 * instructions, blocks and incomings, or a phrase that says why there is no slice. */
#ifndef CLF_ANALYSIS_SLICE_FORMAT_H
#define CLF_ANALYSIS_SLICE_FORMAT_H

#include "analysis/slice.h"

/* Any change to this file, or to slice.h, needs a new one. */
#define CLF_SLICE_FORMAT "clfleet slice 1"

#define CLF_MAX_SLICE_INCOMINGS (4 * CLF_MAX_INSTRUCTIONS)
#define CLF_MAX_SLICE_BYTES ((size_t)8 << 20)

typedef enum {
    CLF_SLICER_SLICE,
    CLF_SLICER_OBSTACLE, /* In the source, so that another run would meet it too. */
    CLF_SLICER_FAILURE,  /* Of a tool, or for want of memory. */
} clf_slicer_outcome;

typedef struct {
    char format[sizeof CLF_SLICE_FORMAT];
    uint32_t outcome;
    uint32_t flags, alignment, parameter_count;
    uint32_t object_count, instruction_count, block_count, incoming_count;
} clf_slice_header;

/* How many of `a`, `b` and `c`, in that order, always name values. */
static inline unsigned clf_operand_count(clf_opcode opcode) {
    if (opcode == CLF_OP_SELECT)
        return 3;
    if (opcode == CLF_OP_BETWEEN || opcode == CLF_OP_OFFSET ||
        (opcode >= CLF_OP_ADD && opcode <= CLF_OP_SMUL24) ||
        (opcode >= CLF_OP_EQ && opcode <= CLF_OP_SLE) ||
        (opcode >= CLF_OP_LOAD && opcode <= CLF_OP_ATOMIC))
        return 2;
    return (opcode >= CLF_OP_ZEXT && opcode <= CLF_OP_TRUNC) || opcode == CLF_OP_ESCAPE ||
           opcode == CLF_OP_HIDDEN_LOOP || opcode == CLF_OP_BRANCH;
}

static inline int64_t clf_sign_extend(uint64_t bits, unsigned width) {
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

#endif
