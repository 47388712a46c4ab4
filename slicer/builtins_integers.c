#include "builtins.h"

#include <string.h>

static value_id least(value_id a, value_id b, bool is_signed) {
    return emit_binary(is_signed ? CLF_OP_SMIN : CLF_OP_UMIN, a, b);
}

static value_id most(value_id a, value_id b, bool is_signed) {
    return emit_binary(is_signed ? CLF_OP_SMAX : CLF_OP_UMAX, a, b);
}

/* OpenCL leaves it undefined if the limits are the wrong way round. */
static value_id clamp(value_id x, value_id low, value_id high, bool is_signed) {
    value_id is_defined = emit_comparison(is_signed ? CLF_OP_SLE : CLF_OP_ULE, low, high);
    value_id clamped = least(most(x, low, is_signed), high, is_signed);
    return emit_select(is_defined, clamped, emit_unknown(width_of(x)));
}

/* Limits `x` to what a type holds, and converts it to that. */
static value_id saturate(value_id x, bool is_signed, unsigned width, bool to_signed) {
    unsigned from = width_of(x), magnitude = width - to_signed;
    if (is_signed && (!to_signed || width < from))
        x = most(x, emit_constant(from, to_signed ? -((int64_t)1 << magnitude) : 0), true);
    if (magnitude < from - is_signed)
        x = least(x, emit_constant(from, (int64_t)(((uint64_t)1 << magnitude) - 1)), is_signed);
    return emit_resize(x, width, is_signed);
}

static value_id convert(const builtin *called, value_id x) {
    unsigned width = lane_width(called->call);
    if (!strstr(called->name, "_sat"))
        return emit_resize(x, width, called->is_signed);
    return saturate(x, called->is_signed, width, !starts_with(called->name, "convert_u"));
}

static value_id of_one(const builtin *called, value_id x) {
    if (is_among(called, "convert_char* convert_uchar* convert_short* convert_ushort* convert_int* "
                         "convert_uint* convert_long* convert_ulong* "))
        return convert(called, x);
    if (is_among(called, "clz ctz popcount "))
        return emit_between(width_of(x), 0, width_of(x));
    if (is_among(called, "abs ") && !called->is_signed)
        return x;
    if (is_among(called, "abs llvm.abs "))
        return most(x, emit_binary(CLF_OP_SUB, emit_constant(width_of(x), 0), x), true);
    return is_among(called, "llvm.expect ") ? x : CLF_NO_VALUE;
}

/* Functions whose exact result fits 64 bits, for operands of up to 32. */
static value_id of_two_widened(const builtin *called, value_id x, value_id y) {
    unsigned width = width_of(x);
    if (width > 32 || !is_among(called, "add_sat sub_sat hadd rhadd mul_hi "))
        return CLF_NO_VALUE;
    x = emit_resize(x, 64, called->is_signed);
    y = emit_resize(y, 64, called->is_signed);
    clf_opcode shift = called->is_signed ? CLF_OP_ASHR : CLF_OP_LSHR;
    if (is_among(called, "mul_hi "))
        return emit_resize(emit_with_constant(shift, emit_binary(CLF_OP_MUL, x, y), width), width,
                           false);
    value_id sum = emit_binary(is_among(called, "sub_sat ") ? CLF_OP_SUB : CLF_OP_ADD, x, y);
    if (is_among(called, "add_sat sub_sat "))
        return saturate(sum, true, width, called->is_signed);
    sum = emit_with_constant(CLF_OP_ADD, sum, is_among(called, "rhadd "));
    return emit_resize(emit_with_constant(shift, sum, 1), width, false);
}

static value_id of_two(const builtin *called, value_id x, value_id y) {
    bool is_signed = called->is_signed || is_among(called, "llvm.smin llvm.smax ");
    if (is_among(called, "min llvm.smin llvm.umin "))
        return least(x, y, is_signed);
    if (is_among(called, "max llvm.smax llvm.umax "))
        return most(x, y, is_signed);
    if (is_among(called, "mul24 mad24 "))
        return emit_binary(is_signed ? CLF_OP_SMUL24 : CLF_OP_UMUL24, x, y);
    if (is_among(called, "abs_diff ")) {
        value_id larger = most(x, y, is_signed);
        return emit_binary(CLF_OP_SUB, larger, least(x, y, is_signed));
    }
    return of_two_widened(called, x, y);
}

/* For a vector, `select` looks only at the top bit of each component. */
static value_id choose(const builtin *called, const value_id *x) {
    value_id bit = lane_count(called->call) > 1
                       ? emit_is_negative(x[2])
                       : emit_comparison(CLF_OP_NE, x[2], emit_constant(width_of(x[2]), 0));
    return emit_select(bit, x[1], x[0]);
}

static value_id translate_lane(const builtin *called, unsigned count, unsigned index) {
    value_id x[3] = {0};
    for (unsigned i = 0; i < count; i++)
        x[i] = operand_lane(called->call, i, index);
    if (count == 3 && is_among(called, "select "))
        return choose(called, x);
    if (count == 3 && is_among(called, "clamp "))
        return clamp(x[0], x[1], x[2], called->is_signed);
    value_id result = of_one(called, x[0]);
    if (result == CLF_NO_VALUE && count > 1)
        result = of_two(called, x[0], x[1]);
    return is_among(called, "mad24 ") ? emit_binary(CLF_OP_ADD, result, x[2]) : result;
}

static value_id any_or_all(const builtin *called) {
    llvm_value masks = LLVMGetOperand(called->call, 0);
    value_id bit = emit_is_negative(lane(masks, 0));
    for (unsigned i = 1; i < lane_count(masks); i++)
        bit = emit_binary(is_among(called, "any ") ? CLF_OP_OR : CLF_OP_AND, bit,
                          emit_is_negative(lane(masks, i)));
    return emit_resize(bit, lane_width(called->call), false);
}

bool translate_integer_function(const builtin *called) {
    llvm_value call = called->call;
    unsigned count = LLVMGetNumArgOperands(call);
    if (!count || count > 3 || !lane_count(call) || called->is_float)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!lane_count(LLVMGetOperand(call, i)) || is_pointer(LLVMGetOperand(call, i)))
            return false;
    if (is_among(called, "any all ")) {
        set_lane(call, 0, any_or_all(called));
        return true;
    }
    for (unsigned i = 0; i < lane_count(call); i++) {
        value_id result = translate_lane(called, count, i);
        if (result == CLF_NO_VALUE)
            return false;
        set_lane(call, i, result);
    }
    return true;
}
