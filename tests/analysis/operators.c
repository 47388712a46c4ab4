#include "operators.h"

static wide exact(data_type type, uint64_t value) {
    return type.is_signed ? (wide)(int64_t)value : (wide)value;
}

static bool fits(data_type type, wide value) {
    return exact(type, wrapped(type, (uint64_t)value)) == value;
}

static wide clamped(wide value, wide low, wide high) {
    return value < low ? low : value > high ? high : value;
}

static wide saturated(data_type type, wide value) {
    wide count = (wide)1 << type.bits, low = type.is_signed ? -count / 2 : 0;
    return clamped(value, low, low + count - 1);
}

/* The product of two ulongs is only right modulo 2^64. */
static wide product(data_type type, wide a, wide b) {
    uint64_t low = (uint64_t)a * (uint64_t)b;
    return type.is_signed ? a * b : low;
}

static bool holds(node_kind kind, wide a, wide b) {
    return kind == LESS       ? a < b
           : kind == AT_MOST  ? a <= b
           : kind == GREATER  ? a > b
           : kind == AT_LEAST ? a >= b
           : kind == UNEQUAL  ? a != b
                              : a == b; /* NOT has 0 for `b`. */
}

static wide apply_operator(const node *n, wide a, wide b, bool *is_undefined) {
    unsigned shift = (unsigned)b & (n->type.bits - 1);
    switch (n->kind) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return product(n->type, a, b);
    case DIVIDE:
    case REMAINDER:
        *is_undefined |= !b || !fits(n->type, a / b);
        return !b ? 0 : n->kind == DIVIDE ? a / b : a % b;
    case SHIFT_LEFT:
        return exact(n->type, wrapped(n->type, (uint64_t)a << shift));
    case SHIFT_RIGHT:
        return a >> shift;
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    default:
        return holds(n->kind, a, b) ? (n->type.lanes > 1 ? -1 : 1) : 0;
    }
}

static wide apply_function(const node *n, wide a, wide b, wide c, bool *is_undefined) {
    data_type type = n->type, narrow = SCALAR(24, type.is_signed);
    switch (n->kind) {
    case MIN:
        return a < b ? a : b;
    case MAX:
        return a > b ? a : b;
    case CLAMP:
        *is_undefined |= b > c;
        return clamped(a, b, c);
    case ABS:
    case ABS_DIFF:
        return a < b ? b - a : a - b;
    case SELECT:
        return (type.lanes > 1 ? c >> (type.bits - 1) : c) ? b : a;
    case MUL24:
    case MAD24:
        *is_undefined |= !fits(narrow, a) || !fits(narrow, b) || !fits(type, a * b);
        return a * b + c;
    case ADD_SAT:
    case CONVERT_SAT:
        return saturated(type, a + b);
    case SUB_SAT:
        return saturated(type, a - b);
    case HADD:
        return (a + b) >> 1;
    default:
        return exact(type, wrapped(type, (uint64_t)a));
    }
}

uint64_t calculate(const node *n, const uint64_t operands[3], bool *is_undefined) {
    data_type type = n->operands[0]->type;
    type.is_signed |= type.is_pointer; /* Its value is an offset. */
    wide a = exact(type, operands[0]), b = exact(type, operands[1]), c = exact(type, operands[2]);
    wide result = n->kind < MIN ? apply_operator(n, a, b, is_undefined)
                                : apply_function(n, a, b, c, is_undefined);
    *is_undefined |= n->type.is_signed && !fits(n->type, result);
    return wrapped(n->type, (uint64_t)result);
}

uint64_t atomic_result(const node *n, uint64_t old, uint64_t operand) {
    static const node_kind operations[] = {ADD, SUBTRACT, MIN, MAX, AND, OR, XOR};
    if (n->kind >= ATOMIC_XCHG)
        return n->kind == ATOMIC_INC ? old + 1 : n->kind == ATOMIC_DEC ? old - 1 : operand;
    node operation = {operations[n->kind - ATOMIC_ADD], n->type, .operands = {n->operands[1]}};
    bool overflows = false; /* An atomic wraps around. */
    return calculate(&operation, (uint64_t[]){old, operand, 0}, &overflows);
}
