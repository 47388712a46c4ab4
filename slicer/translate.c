#include "translate.h"

#include "accesses.h"
#include "arithmetic.h"
#include "base/sizes.h"
#include "builtins.h"
#include "output.h"

static void translate_parameter(llvm_value kernel, unsigned index) {
    llvm_value parameter = LLVMGetParam(kernel, index);
    if (!is_pointer(parameter)) {
        unsigned width = lane_width(parameter);
        for (unsigned i = 0; width % 8 == 0 && i < lane_count(parameter); i++)
            set_lane(parameter, i, emit_leaf(CLF_OP_SCALAR, width, index, i * width / 8));
        return;
    }
    unsigned space = space_of(parameter);
    if (space == SPACE_PRIVATE)
        return;
    clf_object_kind kind = space == SPACE_LOCAL ? CLF_OBJECT_LOCAL_PARAMETER : CLF_OBJECT_ARRAY;
    set_lane(parameter, 0, emit_object((clf_object){.kind = kind, .parameter = index}));
    /* A compiler may assume the alignment of the declared type, whatever the accesses are. */
    void *aligned = LLVMGetEnumAttributeAtIndex(kernel, (int)index + 1, attribute_kind("align"));
    if (aligned && kind == CLF_OBJECT_ARRAY)
        draft.alignment = (uint32_t)clf_max(
            draft.alignment, clf_min(LLVMGetEnumAttributeValue(aligned), CLF_MAX_ALIGNMENT));
}

static bool has_only_lanes(llvm_value instruction) {
    bool is_so = lane_count(instruction) && LLVMGetNumOperands(instruction);
    for (int i = 0; is_so && i < LLVMGetNumOperands(instruction); i++)
        is_so = lane_count(LLVMGetOperand(instruction, (unsigned)i));
    return is_so;
}

/* Returns false if slices can't express the instruction. */
static bool compute(llvm_value instruction) {
    if (!has_only_lanes(instruction))
        return false;
    for (unsigned i = 0; i < lane_count(instruction); i++) {
        value_id result = compute_lane(instruction, i);
        if (result == CLF_NO_VALUE)
            return false;
        set_lane(instruction, i, result);
    }
    return true;
}

static void translate_instruction(llvm_value instruction) {
    switch (opcode_of(instruction)) {
    case LLVMPHI:
        for (unsigned i = 0; i < lane_count(instruction); i++)
            set_lane(instruction, i, emit(CLF_OP_PHI, lane_width(instruction), 0, 0, 0));
        return;
    case LLVMLoad:
        translate_load(instruction);
        return;
    case LLVMStore:
        translate_store(instruction);
        return;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        translate_atomic(instruction);
        break;
    case LLVMFence:
        draft.flags |= CLF_SEES_GROUPS;
        break;
    case LLVMCall:
        translate_call(instruction);
        break;
    default:
        if (compute(instruction))
            return;
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            escape(LLVMGetOperand(instruction, (unsigned)i));
    }
    /* An unknown result is made here, so that all its uses share it. */
    for (unsigned i = 0; i < lane_count(instruction); i++)
        set_lane(instruction, i, lane(instruction, i));
}

static void translate_jump(llvm_value jump, const block_order *order) {
    int opcode = opcode_of(jump);
    if (opcode == LLVMRet || opcode == LLVMUnreachable) {
        emit(CLF_OP_RETURN, 0, 0, 0, 0);
        return;
    }
    if (opcode != LLVMBr)
        give_up(CLF_SLICER_OBSTACLE, "it has a kind of jump that can't be followed");
    uint32_t first = index_of_block(order, LLVMGetSuccessor(jump, 0));
    uint32_t last = index_of_block(order, LLVMGetSuccessor(jump, LLVMGetNumSuccessors(jump) - 1));
    if (first == last)
        emit(CLF_OP_JUMP, 0, first, 0, 0);
    else
        emit(CLF_OP_BRANCH, 0, operand_lane(jump, 0, 0), first, last);
}

/* LLVM lists a block once for each way in which it jumps to the phi's. */
static void connect_phi(llvm_value phi, unsigned index, const block_order *order) {
    static map connected;
    value_id made = lane(phi, index);
    uint32_t first = draft.incoming_count;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        uint32_t from = index_of_block(order, LLVMGetIncomingBlock(phi, i));
        if (from == ABSENT || map_get(&connected, from, 0) == made)
            continue;
        map_set(&connected, from, 0, made);
        draft.block = from;
        clf_incoming incoming = {from, lane(LLVMGetIncomingValue(phi, i), index)};
        draft.incomings = grow(draft.incomings, draft.incoming_count, sizeof incoming);
        draft.incomings[draft.incoming_count++] = incoming;
    }
    draft.entries[made].instruction.a = first;
    draft.entries[made].instruction.b = draft.incoming_count - first;
}

static bool has_global_variables(llvm_module module) {
    llvm_value global = LLVMGetFirstGlobal(module);
    while (global && (space_of(global) != SPACE_GLOBAL || LLVMIsGlobalConstant(global)))
        global = LLVMGetNextGlobal(global);
    return global != NULL;
}

void translate(llvm_value kernel, const block_order *order) {
    draft.alignment = 1;
    draft.has_global_variables = has_global_variables(LLVMGetGlobalParent(kernel));
    draft.parameter_count = LLVMCountParams(kernel);
    for (unsigned i = 0; i < draft.parameter_count; i++)
        translate_parameter(kernel, i);
    for (draft.block = 0; draft.block < order->count; draft.block++) {
        llvm_value jump = LLVMGetBasicBlockTerminator(order->blocks[draft.block]);
        FOR_EACH_INSTRUCTION(instruction, order->blocks[draft.block]) {
            if (instruction != jump)
                translate_instruction(instruction);
        }
        translate_jump(jump, order);
    }
    for (uint32_t i = 0; i < order->count; i++) {
        FOR_EACH_INSTRUCTION(phi, order->blocks[i]) {
            for (unsigned k = 0; opcode_of(phi) == LLVMPHI && k < lane_count(phi); k++)
                connect_phi(phi, k, order);
        }
    }
}
