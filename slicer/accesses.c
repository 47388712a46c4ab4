#include "accesses.h"

#include "base/sizes.h"
#include "tables.h"

/* A vector of three takes the room of four, and a driver may touch all of it. */
static uint64_t room_for(llvm_value value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind
               ? LLVMABISizeOfType(layout, LLVMTypeOf(value))
               : LLVMStoreSizeOfType(layout, LLVMTypeOf(value));
}

void translate_load(llvm_value load) {
    emit_access(CLF_OP_LOAD, operand_lane(load, 0, 0), emit_size(room_for(load)),
                LLVMGetAlignment(load));
    for (unsigned i = 0; i < lane_count(load); i++) {
        value_id known = look_up_table(load, i);
        set_lane(load, i, known != CLF_NO_VALUE ? known : unknown_like(load));
    }
}

/* Follows a lane back through what only moves it. Returns NULL if it is undefined. */
static llvm_value origin_of(llvm_value value, unsigned index) {
    for (;;) {
        int opcode = LLVMIsAInstruction(value) ? opcode_of(value) : 0;
        llvm_value first = opcode && LLVMGetNumOperands(value) ? LLVMGetOperand(value, 0) : NULL;
        int64_t at;
        if (opcode == LLVMShuffleVector) {
            int chosen = LLVMGetMaskValue(value, index);
            unsigned count = LLVMGetVectorSize(LLVMTypeOf(first));
            if (chosen < 0)
                return NULL;
            value = LLVMGetOperand(value, (unsigned)chosen / count);
            index = (unsigned)chosen % count;
        } else if (opcode == LLVMInsertElement) {
            bool replaces = constant_bits(LLVMGetOperand(value, 2), &at) && at == index;
            value = LLVMGetOperand(value, replaces);
            index = replaces ? 0 : index;
        } else if (opcode == LLVMExtractElement && constant_bits(LLVMGetOperand(value, 1), &at) &&
                   (uint64_t)at < lane_count(first)) {
            value = first;
            index = (unsigned)at;
        } else if (opcode == LLVMBitCast && lane_count(first) && lane_count(value)) {
            /* Where several lanes make one, the last stands for them. */
            index = ((index + 1) * lane_count(first) - 1) / lane_count(value);
            value = first;
        } else {
            bool has_parts = LLVMIsAConstant(value) && lane_count(value) > 1;
            llvm_value part = has_parts ? LLVMGetAggregateElement(value, index) : value;
            return part && LLVMIsUndef(part) ? NULL : value;
        }
    }
}

unsigned sure_lanes(llvm_value stored, llvm_value pointer) {
    unsigned count = 0;
    for (; count < lane_count(stored); count++) {
        llvm_value origin = origin_of(stored, count);
        if (!origin || (opcode_of(origin) == LLVMLoad && LLVMGetOperand(origin, 0) == pointer))
            break;
    }
    return count;
}

value_id emit_store(value_id pointer, uint64_t sure, uint64_t size, uint64_t alignment) {
    value_id store =
        sure ? emit_access(CLF_OP_STORE, pointer, emit_size(sure), alignment) : CLF_NO_VALUE;
    if (sure < size)
        emit_access(CLF_OP_MAY_STORE, emit_offset(pointer, emit_size(sure)), emit_size(size - sure),
                    alignment);
    return store;
}

void translate_store(llvm_value store) {
    llvm_value stored = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    escape(stored);
    uint64_t size = room_for(stored);
    /* One that is not volatile is part of a struct's copy, and may be its padding. */
    uint64_t lanes = LLVMGetVolatile(store) ? sure_lanes(stored, pointer) : 0;
    uint64_t sure = lanes * (lane_width(stored) / 8);
    value_id bits = lane_width(stored) == 8 * size && sure ? lane(stored, 0) : CLF_NO_VALUE;
    value_id made = emit_store(lane(pointer, 0), sure, size, LLVMGetAlignment(store));
    if (bits != CLF_NO_VALUE && draft.entries[bits].is_uniform)
        draft.entries[made].instruction.c = bits;
}

void emit_atomic(llvm_value user, uint64_t size, clf_atomic operation) {
    value_id made = emit_access(CLF_OP_ATOMIC, operand_lane(user, 0, 0), emit_size(size), size);
    draft.entries[made].instruction.number = LLVMGetFirstUse(user) ? CLF_ATOMIC_OTHER : operation;
}

void translate_atomic(llvm_value atomic) {
    static const clf_atomic operations[] = {
        [LLVMAtomicRMWBinOpAdd] = CLF_ATOMIC_ADD,   [LLVMAtomicRMWBinOpSub] = CLF_ATOMIC_ADD,
        [LLVMAtomicRMWBinOpAnd] = CLF_ATOMIC_AND,   [LLVMAtomicRMWBinOpOr] = CLF_ATOMIC_OR,
        [LLVMAtomicRMWBinOpXor] = CLF_ATOMIC_XOR,   [LLVMAtomicRMWBinOpMax] = CLF_ATOMIC_SMAX,
        [LLVMAtomicRMWBinOpMin] = CLF_ATOMIC_SMIN,  [LLVMAtomicRMWBinOpUMax] = CLF_ATOMIC_UMAX,
        [LLVMAtomicRMWBinOpUMin] = CLF_ATOMIC_UMIN,
    };
    size_t kind = opcode_of(atomic) == LLVMAtomicRMW ? (size_t)LLVMGetAtomicRMWBinOp(atomic) : 0;
    for (int i = 1; i < LLVMGetNumOperands(atomic); i++)
        escape(LLVMGetOperand(atomic, (unsigned)i));
    emit_atomic(atomic, room_for(LLVMGetOperand(atomic, 1)),
                kind < CLF_COUNT(operations) ? operations[kind] : CLF_ATOMIC_OTHER);
}

static uint64_t alignment_of_argument(llvm_value call, int argument) {
    void *found = LLVMGetCallSiteEnumAttribute(call, argument + 1, attribute_kind("align"));
    return found ? LLVMGetEnumAttributeValue(found) : 1;
}

void translate_copy(llvm_value call) {
    value_id bytes = operand_lane(call, 2, 0);
    if (is_pointer(LLVMGetOperand(call, 1)))
        emit_access(CLF_OP_LOAD, operand_lane(call, 1, 0), bytes, alignment_of_argument(call, 1));
    emit_access(CLF_OP_MAY_STORE, operand_lane(call, 0, 0), bytes, alignment_of_argument(call, 0));
    /* A short copy is unrolled. */
    int64_t size;
    if (!is_constant(bytes, &size) || size > CLF_MAX_ALIGNMENT)
        emit_hidden_loop(bytes);
}
