#include "analysis/arithmetic.h"

#include "analysis/choice.h"
#include "analysis/conditions.h"
#include "analysis/division.h"
#include "analysis/numbers.h"

/* For a result that is not affine in its operands. */
static clf_form within(clf_interpreter *run, clf_bounds bounds, const clf_form *a,
                       const clf_form *b, unsigned width) {
    return clf_some_number(run, bounds, width,
                           clf_form_is_opaque(&run->solver, a) ||
                               clf_form_is_opaque(&run->solver, b));
}

clf_form clf_add(clf_interpreter *run, const clf_form *a, int64_t factor, const clf_form *b,
                 unsigned width) {
    clf_form sum;
    if (!clf_form_add_wrapping(a, factor, b, width, &sum)) {
        clf_form few = within(run, clf_tight_bounds(&run->solver, b), b, b, width);
        if (!clf_form_add_wrapping(a, factor, &few, width, &sum))
            return clf_any_number(run, width);
    }
    clf_cancel_divisions(&run->solver, &sum);
    return sum;
}

static clf_form product_of(clf_interpreter *run, const clf_form *a, const clf_form *b,
                           unsigned width) {
    int64_t factor;
    if (a->count && clf_is_constant(run, b, &factor))
        return clf_add(run, &(clf_form){0}, factor, a, width);
    if (clf_is_constant(run, a, &factor))
        return clf_add(run, &(clf_form){0}, factor, b, width);
    clf_bounds x = clf_tight_bounds(&run->solver, a), y = clf_tight_bounds(&run->solver, b);
    if (!clf_bounds_cover(clf_bounds_of_type(63, true), clf_bounds_hull(x, y)))
        return clf_any_number(run, width);
    clf_bounds product = {x.least * y.least, x.least * y.least};
    const clf_wide corners[] = {x.least * y.most, x.most * y.least, x.most * y.most};
    for (unsigned i = 0; i < CLF_COUNT(corners); i++)
        product = clf_bounds_hull(product, (clf_bounds){corners[i], corners[i]});
    return within(run, product, a, b, width);
}

static bool has_24_bits(clf_interpreter *run, uint32_t value, bool is_signed) {
    clf_form number;
    return clf_read_number(run, value, is_signed, &number) &&
           (run->guessing || clf_bounds_cover(clf_bounds_of_type(24, is_signed),
                                              clf_tight_bounds(&run->solver, &number)));
}

clf_form clf_multiply(clf_interpreter *run, const clf_instruction *instruction) {
    bool is_signed = instruction->opcode == CLF_OP_SMUL24;
    if (instruction->opcode != CLF_OP_MUL && !(has_24_bits(run, instruction->a, is_signed) &&
                                               has_24_bits(run, instruction->b, is_signed)))
        return clf_any_number(run, instruction->width);
    /* Here the unit must not be taken for a constant, even in a zone of one. */
    const clf_form *a = &run->values[instruction->a].form, *b = &run->values[instruction->b].form;
    return clf_form_factor(b, CLF_UNIT_SYMBOL) ? product_of(run, b, a, instruction->width)
                                               : product_of(run, a, b, instruction->width);
}

/* C's division rounds toward zero, so that of a negative number mirrors that of its opposite. */
static bool divide_by_constant(clf_interpreter *run, const clf_form *dividend, clf_bounds bounds,
                               int64_t divisor, bool wants_remainder, clf_form *result) {
    int64_t sign = bounds.least < 0 ? -1 : 1;
    clf_form mirrored, parts[2];
    if (!divisor || divisor == INT64_MIN || (bounds.least < 0 && bounds.most > 0) ||
        !clf_form_scale(dividend, sign, &mirrored) ||
        !clf_divide(run, &mirrored, divisor < 0 ? -divisor : divisor, &parts[0], &parts[1]))
        return false;
    return clf_form_scale(&parts[wants_remainder], divisor < 0 && !wants_remainder ? -sign : sign,
                          result);
}

clf_form clf_divide_values(clf_interpreter *run, const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    bool is_signed = opcode == CLF_OP_SDIV || opcode == CLF_OP_SREM;
    bool wants_remainder = opcode == CLF_OP_UREM || opcode == CLF_OP_SREM;
    clf_form a, b, result;
    if (!clf_read_number(run, instruction->b, is_signed, &b))
        return clf_any_number(run, instruction->width);
    clf_bounds y = clf_tight_bounds(&run->solver, &b);
    if (!clf_read_number(run, instruction->a, is_signed, &a))
        return wants_remainder && y.least > 0
                   ? clf_some_number(run, (clf_bounds){0, y.most - 1}, instruction->width, true)
                   : clf_any_number(run, instruction->width);
    clf_bounds x = clf_tight_bounds(&run->solver, &a);
    if (y.least == y.most &&
        divide_by_constant(run, &a, x, (int64_t)y.least, wants_remainder, &result))
        return result;
    if (x.least < 0 && x.most > 0 && clf_form_shift(&a, 1, &result))
        clf_suggest_seams(run, &result);
    if (y.least <= 0)
        return clf_any_number(run, instruction->width);
    clf_bounds bounds = {x.least / (x.least < 0 ? y.least : y.most),
                         x.most / (x.most < 0 ? y.most : y.least)};
    if (wants_remainder)
        bounds = (clf_bounds){clf_wide_max(clf_wide_min(x.least, 0), 1 - y.most),
                              clf_wide_min(clf_wide_max(x.most, 0), y.most - 1)};
    return within(run, bounds, &a, &b, instruction->width);
}

clf_form clf_shift_value(clf_interpreter *run, const clf_instruction *instruction) {
    unsigned width = instruction->width;
    clf_form a = run->values[instruction->a].form, b, quotient, remainder;
    if (!clf_read_number(run, instruction->b, false, &b))
        return clf_any_number(run, width);
    clf_bounds bits = clf_tight_bounds(&run->solver, &b);
    if (bits.least < 0 || bits.most >= (clf_wide)clf_min(width, 63))
        return clf_any_number(run, width);
    clf_bounds powers = {(clf_wide)1 << bits.least, (clf_wide)1 << bits.most};
    if (instruction->opcode == CLF_OP_SHL) {
        clf_form power = within(run, powers, &b, &b, 64);
        return product_of(run, &a, &power, width);
    }
    if (!clf_read_number(run, instruction->a, instruction->opcode == CLF_OP_ASHR, &a))
        return clf_some_number(run, (clf_bounds){0, UINT64_MAX >> bits.least}, width, true);
    if (bits.least == bits.most &&
        clf_divide(run, &a, (int64_t)powers.least, &quotient, &remainder))
        return quotient;
    clf_bounds x = clf_tight_bounds(&run->solver, &a);
    clf_bounds bounds = {clf_floor_divide(x.least, x.least < 0 ? powers.least : powers.most),
                         clf_floor_divide(x.most, x.most < 0 ? powers.most : powers.least)};
    return within(run, bounds, &a, &b, width);
}

clf_form clf_extremum(clf_interpreter *run, const clf_instruction *instruction) {
    clf_opcode opcode = instruction->opcode;
    bool is_signed = opcode == CLF_OP_SMIN || opcode == CLF_OP_SMAX;
    bool is_minimum = opcode == CLF_OP_SMIN || opcode == CLF_OP_UMIN;
    clf_value a = {0}, b = {0};
    bool has_a = clf_read_number(run, instruction->a, is_signed, &a.form);
    bool has_b = clf_read_number(run, instruction->b, is_signed, &b.form);
    clf_form difference;
    if (has_a && has_b && clf_form_add(&a.form, -1, &b.form, &difference)) {
        /* Where they are equal either will do, which spares a zone. */
        if (clf_tight_least(&run->solver, &difference) >= 0)
            return is_minimum ? b.form : a.form;
        clf_value is_a_less = clf_test(run, &difference);
        return clf_choose_by(run, &is_a_less, is_minimum ? &a : &b, is_minimum ? &b : &a, 64).form;
    }
    if (!is_minimum || has_a == has_b)
        return clf_any_number(run, instruction->width);
    clf_wide most = clf_tight_most(&run->solver, has_a ? &a.form : &b.form);
    return clf_some_number(run, (clf_bounds){0, most}, instruction->width, true);
}

clf_value clf_convert(clf_interpreter *run, const clf_instruction *instruction) {
    const clf_value *from = &run->values[instruction->a];
    clf_value value = {.form = from->form, .when = from->when};
    bool is_signed = instruction->opcode == CLF_OP_SEXT;
    if (instruction->opcode == CLF_OP_TRUNC) {
        /* A flag is 0, 1 or -1, so it is as true as it was. */
        clf_form_wrap(&value.form, instruction->width);
    } else if (clf_width_of(run, instruction->a) > 1 || !is_signed) {
        clf_read_number(run, instruction->a, is_signed, &value.form);
        if (!clf_bounds_cover((clf_bounds){-1, 1}, clf_rough_bounds(&run->solver, &value.form)))
            value.when = NULL;
    } else {
        clf_read_number(run, instruction->a, false, &value.form);
        value.form = clf_add(run, &(clf_form){0}, -1, &value.form, instruction->width);
    }
    return value;
}
