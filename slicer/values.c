#include "values.h"

#include "map.h"

static map lanes;

void set_lane(llvm_value value, unsigned index, value_id made) {
    map_set(&lanes, (uintptr_t)value, index, made);
}

value_id unknown_like(llvm_value value) {
    if (!is_pointer(value))
        return emit_unknown(lane_width(value));
    unsigned space = space_of(value);
    bool is_apart = space == SPACE_PRIVATE || space == SPACE_LOCAL;
    return emit(is_apart ? CLF_OP_ELSEWHERE : CLF_OP_ANYWHERE, 0, 0, 0, 0);
}

static value_id variable(llvm_value global) {
    unsigned space = space_of(global);
    if (space != SPACE_LOCAL)
        return emit_leaf(CLF_OP_ELSEWHERE, 0, 0, space == SPACE_GLOBAL ? IN_GLOBAL_VARIABLE : 0);
    uint64_t bytes = LLVMABISizeOfType(layout, LLVMGlobalGetValueType(global));
    value_id object = emit_object((clf_object){.kind = CLF_OBJECT_LOCAL_VARIABLE, .bytes = bytes});
    set_lane(global, 0, object);
    return object;
}

/* The offset wraps around at the width of a pointer. */
value_id derive_pointer(llvm_value derived) {
    unsigned width = pointer_width();
    value_id bytes = emit_constant(width, 0);
    for (address_step step = {0}; next_step(derived, &step);) {
        value_id index = !step.index              ? emit_constant(width, 1)
                         : lane_count(step.index) ? emit_resize(lane(step.index, 0), width, true)
                                                  : emit_unknown(width);
        bytes = emit_binary(CLF_OP_ADD, bytes, emit_with_constant(CLF_OP_MUL, index, step.bytes));
    }
    return emit_offset(operand_lane(derived, 0, 0), bytes);
}

static value_id constant_pointer(llvm_value constant) {
    if (LLVMIsAGlobalVariable(constant))
        return variable(constant);
    if (LLVMIsNull(constant))
        return emit_leaf(CLF_OP_NULL, 0, 0, 0);
    if (is_derived_pointer(constant))
        return derive_pointer(constant);
    escape(constant);
    return unknown_like(constant);
}

value_id lane(llvm_value value, unsigned index) {
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
    value_id made = map_get(&lanes, (uintptr_t)value, is_vector ? index : 0);
    if (made != ABSENT)
        return made;
    if (!LLVMIsAConstant(value))
        return unknown_like(value);
    if (is_pointer(value))
        return constant_pointer(value);
    llvm_value component = is_vector ? LLVMGetAggregateElement(value, index) : value;
    int64_t bits;
    if (component && constant_bits(component, &bits))
        return emit_constant(lane_width(value), bits);
    escape(value);
    return unknown_like(value);
}

void escape(llvm_value value) {
    if (LLVMIsAGlobalVariable(value) || (is_pointer(value) && !LLVMIsAConstant(value))) {
        emit_escape(lane(value, 0), CLF_NO_VALUE);
    } else if (LLVMIsAConstant(value) && !LLVMIsAFunction(value)) {
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            escape(LLVMGetOperand(value, (unsigned)i));
    }
}
