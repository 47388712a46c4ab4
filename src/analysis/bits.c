#include "analysis/bits.h"

#include "analysis/arithmetic.h"
#include "analysis/conditions.h"
#include "analysis/division.h"
#include "analysis/numbers.h"

clf_value clf_read_bit(clf_interpreter *run, uint32_t value) {
    clf_value bit = run->values[value];
    int64_t number;
    if (clf_is_constant(run, &bit.form, &number))
        return clf_value_of(clf_form_constant(number & 1));
    if (bit.when)
        return bit;
    clf_form is_set;
    clf_read_number(run, value, false, &is_set);
    is_set = clf_add(run, &(clf_form){.constant = 1}, -1, &is_set, 64);
    return clf_test(run, &is_set);
}

static clf_value on_flags(clf_interpreter *run, clf_opcode opcode, const clf_value *a,
                          const clf_value *b) {
    if (opcode != CLF_OP_XOR)
        return opcode == CLF_OP_AND ? clf_flag_and(run, a, b) : clf_flag_or(run, a, b);
    if (a->form.count && b->form.count)
        return clf_value_of(clf_any_number(run, 1));
    const clf_value *fixed = a->form.count ? b : a, *other = a->form.count ? a : b;
    return fixed->form.constant ? clf_flag_not(run, other) : *other;
}

static bool is_flag(const clf_interpreter *run, const clf_value *value) {
    return (value->when || !value->form.count) &&
           clf_bounds_cover((clf_bounds){0, 1}, clf_rough_bounds(&run->solver, &value->form));
}

/* The fewest bits that hold a number that is not negative. */
static unsigned bits_in(clf_wide number) {
    return number ? 64 - (unsigned)__builtin_clzll((uint64_t)number) : 0;
}

/* They are the same whether or not the form has wrapped around. */
static clf_form low_bits(clf_interpreter *run, const clf_form *form, unsigned bits) {
    clf_form quotient, remainder;
    if (clf_divide(run, form, (int64_t)1 << bits, &quotient, &remainder))
        return remainder;
    return clf_some_number(run, (clf_bounds){0, ((int64_t)1 << bits) - 1}, 64, true);
}

static clf_form without_low_bits(clf_interpreter *run, const clf_form *form, unsigned bits,
                                 unsigned width) {
    clf_form quotient, remainder;
    return clf_divide(run, form, (int64_t)1 << bits, &quotient, &remainder)
               ? clf_add(run, &(clf_form){0}, (int64_t)1 << bits, &quotient, width)
               : clf_any_number(run, width);
}

/* Returns false unless the mask is one run of ones. */
static bool mask_run(clf_interpreter *run, const clf_form *form, uint64_t mask, unsigned width,
                     clf_form *masked) {
    unsigned first = mask ? (unsigned)__builtin_ctzll(mask) : 0, end = bits_in(mask);
    uint64_t ones = mask >> first;
    if (ones & (ones + 1) || first > 62 || (end > 62 && end < width))
        return false;
    *masked = end < width ? low_bits(run, form, end) : *form;
    if (first)
        *masked = without_low_bits(run, masked, first, width);
    return true;
}

/* `small` is from 0 to `most`, so only the low bits of `other` take part. */
static clf_form with_small(clf_interpreter *run, clf_opcode opcode, const clf_form *other,
                           const clf_form *small, clf_wide most, unsigned width) {
    bool is_opaque =
        clf_form_is_opaque(&run->solver, other) || clf_form_is_opaque(&run->solver, small);
    if (opcode == CLF_OP_AND)
        return clf_some_number(run, (clf_bounds){0, most}, width, is_opaque);
    unsigned bits = bits_in(most);
    uint64_t low = ((uint64_t)1 << bits) - 1;
    if (!((clf_form_stride(other) | (uint64_t)other->constant) & low))
        return clf_add(run, other, 1, small, width);
    clf_form high = without_low_bits(run, other, bits, width);
    clf_form mixed = clf_some_number(run, (clf_bounds){0, low}, width, is_opaque);
    return clf_add(run, &high, 1, &mixed, width);
}

/* With `both` for a & b, a | b is a + b - both, and a ^ b is a + b - 2 * both. */
static bool with_constant(clf_interpreter *run, clf_opcode opcode, const clf_form *form,
                          int64_t constant, unsigned width, clf_form *result) {
    uint64_t mask = (uint64_t)constant << (64 - width) >> (64 - width);
    int64_t number;
    clf_form both;
    if (clf_is_constant(run, form, &number))
        both = clf_form_constant(number & constant);
    else if (!mask_run(run, form, mask, width, &both))
        return false;
    *result = both;
    if (opcode != CLF_OP_AND) {
        clf_form sum = clf_add(run, form, 1, &(clf_form){.constant = constant}, width);
        *result = clf_add(run, &sum, opcode == CLF_OP_OR ? -1 : -2, &both, width);
    }
    return true;
}

static clf_form on_numbers(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_form *forms[] = {&run->values[instruction->a].form,
                               &run->values[instruction->b].form};
    clf_opcode opcode = instruction->opcode;
    unsigned width = instruction->width, smaller = 0;
    clf_form result, numbers[2];
    clf_wide most[2];
    for (unsigned i = 0; i < 2; i++) {
        int64_t constant;
        /* Flipping bits would scatter a quotient's terms, which together stay within a block. */
        if (clf_is_constant(run, forms[!i], &constant) &&
            (opcode != CLF_OP_XOR || constant == -1 || !forms[i]->count) &&
            with_constant(run, opcode, forms[i], constant, width, &result))
            return result;
    }
    for (unsigned i = 0; i < 2; i++) {
        most[i] = INT64_MAX;
        if (clf_fit_type(run, forms[i], width, false, &numbers[i]) &&
            clf_tight_least(&run->solver, &numbers[i]) >= 0)
            most[i] = clf_wide_max(clf_tight_most(&run->solver, &numbers[i]), 0);
        smaller = most[i] < most[smaller] ? i : smaller;
    }
    if (most[smaller] >> 62)
        return clf_any_number(run, width);
    return with_small(run, opcode, forms[!smaller], &numbers[smaller], most[smaller], width);
}

clf_value clf_bitwise(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_value *a = &run->values[instruction->a], *b = &run->values[instruction->b];
    if (instruction->width == 1) {
        clf_value x = clf_read_bit(run, instruction->a), y = clf_read_bit(run, instruction->b);
        return on_flags(run, instruction->opcode, &x, &y);
    }
    return is_flag(run, a) && is_flag(run, b) ? on_flags(run, instruction->opcode, a, b)
                                              : clf_value_of(on_numbers(run, instruction));
}
