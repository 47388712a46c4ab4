#include "arithmetic.h"

#include "base/sizes.h"

static const clf_opcode binary_opcodes[] = {
    [LLVMAdd] = CLF_OP_ADD,   [LLVMSub] = CLF_OP_SUB,   [LLVMMul] = CLF_OP_MUL,
    [LLVMUDiv] = CLF_OP_UDIV, [LLVMSDiv] = CLF_OP_SDIV, [LLVMURem] = CLF_OP_UREM,
    [LLVMSRem] = CLF_OP_SREM, [LLVMShl] = CLF_OP_SHL,   [LLVMLShr] = CLF_OP_LSHR,
    [LLVMAShr] = CLF_OP_ASHR, [LLVMAnd] = CLF_OP_AND,   [LLVMOr] = CLF_OP_OR,
    [LLVMXor] = CLF_OP_XOR,
};

static value_id compare(llvm_value comparison, unsigned index) {
    /* In the order of LLVM's predicates. "Greater" is "less" with the operands swapped. */
    static const struct {
        clf_opcode opcode;
        bool swaps;
    } forms[] = {
        {CLF_OP_EQ, false},  {CLF_OP_NE, false},  {CLF_OP_ULT, true}, {CLF_OP_ULE, true},
        {CLF_OP_ULT, false}, {CLF_OP_ULE, false}, {CLF_OP_SLT, true}, {CLF_OP_SLE, true},
        {CLF_OP_SLT, false}, {CLF_OP_SLE, false},
    };
    int form = LLVMGetICmpPredicate(comparison) - LLVMIntEQ;
    value_id a = operand_lane(comparison, forms[form].swaps, index);
    value_id b = operand_lane(comparison, !forms[form].swaps, index);
    if (!width_of(a)) {
        emit_escape(a, b);
        emit_escape(b, a);
    }
    return emit_comparison(forms[form].opcode, a, b);
}

/* Lanes are in little-endian order. */
static value_id reinterpret(llvm_value source, unsigned width, unsigned index) {
    unsigned from = lane_width(source);
    if (from % width == 0) {
        unsigned parts = from / width;
        value_id whole = lane(source, index / parts);
        return emit_resize(emit_with_constant(CLF_OP_LSHR, whole, (int64_t)(index % parts) * width),
                           width, false);
    }
    if (width % from)
        return CLF_NO_VALUE;
    value_id whole = emit_constant(width, 0);
    for (unsigned i = 0, parts = width / from; i < parts; i++) {
        value_id part = emit_resize(lane(source, index * parts + i), width, false);
        whole =
            emit_binary(CLF_OP_ADD, whole, emit_with_constant(CLF_OP_SHL, part, (int64_t)i * from));
    }
    return whole;
}

static value_id is_lane(value_id chosen, unsigned index) {
    int64_t number;
    return is_constant(chosen, &number)
               ? emit_constant(1, number == index)
               : emit_comparison(CLF_OP_EQ, chosen, emit_constant(width_of(chosen), index));
}

static value_id extract(llvm_value vector, value_id chosen) {
    int64_t number;
    if (is_constant(chosen, &number) && (uint64_t)number < lane_count(vector))
        return lane(vector, (unsigned)number);
    value_id result = unknown_like(vector);
    for (unsigned i = 0; i < lane_count(vector); i++) {
        value_id candidate = lane(vector, i);
        result = emit_select(is_lane(chosen, i), candidate, result);
    }
    return result;
}

static value_id shuffle(llvm_value instruction, unsigned index) {
    unsigned count = lane_count(LLVMGetOperand(instruction, 0));
    int chosen = LLVMGetMaskValue(instruction, index);
    return chosen < 0
               ? unknown_like(instruction)
               : operand_lane(instruction, (unsigned)chosen / count, (unsigned)chosen % count);
}

/* `bit` chooses between two operands of the instruction. */
static value_id choose(llvm_value instruction, value_id bit, unsigned if_set, unsigned if_clear,
                       unsigned index) {
    value_id first = operand_lane(instruction, if_set, index);
    return emit_select(bit, first, operand_lane(instruction, if_clear, index));
}

value_id compute_lane(llvm_value instruction, unsigned index) {
    int opcode = opcode_of(instruction);
    llvm_value first = LLVMGetOperand(instruction, 0);
    if (is_derived_pointer(instruction))
        return derive_pointer(instruction);
    if ((size_t)opcode < CLF_COUNT(binary_opcodes) && binary_opcodes[opcode]) {
        value_id a = lane(first, index);
        return emit_binary(binary_opcodes[opcode], a, operand_lane(instruction, 1, index));
    }
    switch (opcode) {
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return emit_resize(lane(first, index), lane_width(instruction), opcode == LLVMSExt);
    case LLVMBitCast:
        return reinterpret(first, lane_width(instruction), index);
    case LLVMFreeze:
        return lane(first, index);
    case LLVMICmp:
        return compare(instruction, index);
    case LLVMSelect:
        return choose(instruction, lane(first, index), 1, 2, index);
    case LLVMInsertElement:
        return choose(instruction, is_lane(operand_lane(instruction, 2, 0), index), 1, 0, index);
    case LLVMExtractElement:
        return extract(first, operand_lane(instruction, 1, 0));
    case LLVMShuffleVector:
        return shuffle(instruction, index);
    default:
        return CLF_NO_VALUE;
    }
}
