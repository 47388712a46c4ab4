#include "analysis/numbers.h"

clf_form clf_any_number(clf_interpreter *run, unsigned width) {
    return clf_form_symbol(
        clf_symbol_new(&run->solver, clf_bounds_of_type(width, width > 1), CLF_SYMBOL_OPAQUE));
}

clf_form clf_some_number(clf_interpreter *run, clf_bounds bounds, unsigned width, bool is_opaque) {
    if (bounds.least < INT64_MIN || bounds.most > INT64_MAX || bounds.least > bounds.most ||
        (bounds.most - bounds.least) >> width)
        return clf_any_number(run, width);
    if (bounds.least == bounds.most)
        return clf_form_constant((int64_t)bounds.least);
    return clf_form_symbol(
        clf_symbol_new(&run->solver, bounds, is_opaque ? CLF_SYMBOL_OPAQUE : CLF_SYMBOL_DERIVED));
}

bool clf_is_constant(const clf_interpreter *run, const clf_form *form, int64_t *number) {
    clf_bounds bounds = clf_rough_bounds(&run->solver, form);
    *number = (int64_t)bounds.least;
    return bounds.least == *number && bounds.most == *number;
}

static void add_seam(clf_interpreter *run, clf_wide unit) {
    bool is_new = unit > (clf_wide)run->zone.begin && unit < (clf_wide)run->zone.end;
    for (unsigned i = 0; is_new && i < run->seam_count; i++)
        is_new = run->seams[i] != (size_t)unit;
    if (is_new && run->seam_count < CLF_MAX_SEAMS)
        run->seams[run->seam_count++] = (size_t)unit;
}

void clf_suggest_seams(clf_interpreter *run, const clf_form *form) {
    if (run->guessing || clf_range_size(run->zone) == 1)
        return;
    clf_form rest = *form, unit = clf_form_symbol(CLF_UNIT_SYMBOL), of_dividend;
    for (unsigned i = rest.count; i-- > 0;) {
        if (run->solver.symbols[rest.symbols[i]].follows_unit &&
            clf_inequality_of_dividend(&run->solver, &rest, i, &of_dividend)) {
            rest = of_dividend;
            i = rest.count;
        }
    }
    int64_t slope = clf_form_factor(&rest, CLF_UNIT_SYMBOL);
    if (!slope || slope == INT64_MIN || !clf_form_add(&rest, -slope, &unit, &rest))
        return;
    clf_bounds bounds = clf_tight_bounds(&run->solver, &rest);
    if (slope < 0)
        bounds = (clf_bounds){1 - bounds.most, 1 - bounds.least};
    add_seam(run, clf_floor_divide(-bounds.most, clf_magnitude(slope)) + 1);
    add_seam(run, clf_floor_divide(-bounds.least, clf_magnitude(slope)) + 1);
}

/* As with an unsigned `id - 1`, the wrapping may happen only in a few units. */
static void suggest_seams_at_limits(clf_interpreter *run, const clf_form *form, clf_bounds type) {
    clf_form shifted;
    if (clf_form_shift(form, 1 - type.least, &shifted))
        clf_suggest_seams(run, &shifted);
    if (clf_form_shift(form, -type.most, &shifted))
        clf_suggest_seams(run, &shifted);
}

bool clf_fit_type(clf_interpreter *run, const clf_form *form, unsigned width, bool is_signed,
                  clf_form *number) {
    clf_bounds type = clf_bounds_of_type(width, is_signed);
    *number = *form;
    if (clf_bounds_cover(type, clf_rough_bounds(&run->solver, form)))
        return true;
    clf_bounds bounds = clf_tight_bounds(&run->solver, form);
    clf_wide modulus = (clf_wide)1 << width;
    clf_wide excess = clf_floor_divide(bounds.least - type.least, modulus) * modulus;
    if (bounds.most - excess <= type.most)
        return clf_form_shift(form, -excess, number);
    if (run->guessing &&
        (clf_form_factor(form, run->guessing) || !clf_form_is_opaque(&run->solver, form)))
        return true;
    if (bounds.most - bounds.least < modulus)
        suggest_seams_at_limits(run, form, type);
    return false;
}

bool clf_read_number(clf_interpreter *run, uint32_t value, bool is_signed, clf_form *number) {
    unsigned width = clf_width_of(run, value);
    clf_symbol *stand_ins = run->values[value].stand_ins;
    if (clf_fit_type(run, &run->values[value].form, width, is_signed, number))
        return true;
    clf_form other = clf_form_symbol(stand_ins[!is_signed]);
    if (stand_ins[!is_signed] && clf_fit_type(run, &other, width, is_signed, number))
        return true;
    if (width == 64 && !is_signed)
        return false;
    if (!stand_ins[is_signed])
        stand_ins[is_signed] =
            clf_symbol_new(&run->solver, clf_bounds_of_type(width, is_signed), CLF_SYMBOL_OPAQUE);
    *number = clf_form_symbol(stand_ins[is_signed]);
    return true;
}
