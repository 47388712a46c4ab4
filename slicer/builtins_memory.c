#include "accesses.h"
#include "builtins.h"

#include <string.h>

/* A vector of three takes the room of four. */
static uint64_t padded(unsigned components) {
    return components == 3 ? 4 : components;
}

/* vload(offset, p) and vstore(data, offset, p), with their half and aligned forms. */
static void translate_vector_access(const builtin *called, bool stores) {
    llvm_value call = called->call, data = stores ? LLVMGetOperand(call, 0) : call;
    llvm_value pointer = LLVMGetOperand(call, stores + 1U);
    bool is_aligned = strstr(called->name, "a_half") != NULL;
    uint64_t scalar = strstr(called->name, "_half") ? 2 : lane_width(data) / 8;
    uint64_t size = scalar * (is_aligned ? padded(lane_count(data)) : lane_count(data));
    value_id offset = emit_with_constant(CLF_OP_MUL, operand_lane(call, stores, 0), (int64_t)size);
    value_id address = emit_offset(lane(pointer, 0), offset);
    uint64_t alignment = is_aligned ? size : scalar;
    if (stores)
        emit_store(address, scalar * sure_lanes(data, pointer), size, alignment);
    else
        emit_access(CLF_OP_LOAD, address, emit_size(size), alignment);
}

static clf_atomic operation_of(const builtin *called) {
    const char *name = strchr(called->name, '_') + 1;
    name += starts_with(name, "fetch_") ? strlen("fetch_") : 0;
    if (called->is_float)
        return CLF_ATOMIC_OTHER;
    if (starts_with(name, "add") || starts_with(name, "sub") || starts_with(name, "inc") ||
        starts_with(name, "dec"))
        return CLF_ATOMIC_ADD;
    if (starts_with(name, "min"))
        return called->is_signed ? CLF_ATOMIC_SMIN : CLF_ATOMIC_UMIN;
    if (starts_with(name, "max"))
        return called->is_signed ? CLF_ATOMIC_SMAX : CLF_ATOMIC_UMAX;
    return starts_with(name, "and")   ? CLF_ATOMIC_AND
           : starts_with(name, "or")  ? CLF_ATOMIC_OR
           : starts_with(name, "xor") ? CLF_ATOMIC_XOR
                                      : CLF_ATOMIC_OTHER;
}

static void translate_atomic_function(const builtin *called) {
    llvm_value call = called->call;
    value_id size = emit_size(called->scalar_size);
    if (is_among(called, "atomic_load* ")) {
        emit_access(CLF_OP_LOAD, operand_lane(call, 0, 0), size, called->scalar_size);
        return;
    }
    if (is_among(called, "atomic_compare_exchange_* ")) {
        value_id expected = operand_lane(call, 1, 0);
        emit_access(CLF_OP_LOAD, expected, size, called->scalar_size);
        emit_access(CLF_OP_MAY_STORE, expected, size, called->scalar_size);
    }
    emit_atomic(call, called->scalar_size, operation_of(called));
}

/* The bytes from the first of `count` elements to the last. */
static value_id hull(value_id count, value_id stride, uint64_t element) {
    value_id gaps = emit_binary(CLF_OP_MUL, emit_with_constant(CLF_OP_ADD, count, -1), stride);
    value_id elements = emit_with_constant(CLF_OP_ADD, gaps, 1), zero = emit_size(0);
    return emit_select(emit_comparison(CLF_OP_ULE, count, zero), zero,
                       emit_with_constant(CLF_OP_MUL, elements, (int64_t)element));
}

/* The stride, if there is one, is on the global side. */
static void translate_async_copy(const builtin *called) {
    llvm_value call = called->call;
    uint64_t element = called->scalar_size * padded(called->components);
    value_id count = emit_resize(operand_lane(call, 2, 0), 64, false);
    for (unsigned side = 2; side-- > 0;) {
        llvm_value pointer = LLVMGetOperand(call, side);
        value_id bytes =
            strstr(called->name, "strided") && space_of(pointer) != SPACE_LOCAL
                ? hull(count, emit_resize(operand_lane(call, 3, 0), 64, false), element)
                : emit_with_constant(CLF_OP_MUL, count, (int64_t)element);
        emit_access(side ? CLF_OP_LOAD : CLF_OP_MAY_STORE, lane(pointer, 0), bytes, element);
    }
    emit_hidden_loop(count);
    draft.flags |= CLF_SEES_GROUPS;
}

/* A mathematical function gives its second result through its last parameter. */
static void translate_second_result(const builtin *called) {
    uint64_t scalar = is_among(called, "frexp remquo lgamma_r ") ? 4 : called->scalar_size;
    uint64_t size = scalar * padded(called->components);
    emit_store(operand_lane(called->call, LLVMGetNumArgOperands(called->call) - 1, 0), 0, size,
               size);
}

static bool has_pointer_at(const builtin *called, unsigned argument) {
    return argument < LLVMGetNumArgOperands(called->call) &&
           is_pointer(LLVMGetOperand(called->call, argument));
}

bool translate_memory_function(const builtin *called) {
    bool copies = is_among(called, "llvm.memcpy llvm.memmove llvm.memset ");
    if (!copies && !called->scalar_size)
        return false;
    if (copies)
        translate_copy(called->call);
    else if (is_among(called, "vload* ") && has_pointer_at(called, 1))
        translate_vector_access(called, false);
    else if (is_among(called, "vstore* ") && has_pointer_at(called, 2))
        translate_vector_access(called, true);
    else if (is_among(called, "atomic_* atom_* ") && has_pointer_at(called, 0))
        translate_atomic_function(called);
    else if (is_among(called, "async_work_group_copy async_work_group_strided_copy "))
        translate_async_copy(called);
    else if (is_among(called, "sincos modf fract frexp remquo lgamma_r "))
        translate_second_result(called);
    else
        return false;
    return true;
}
