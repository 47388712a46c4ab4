#include "analysis/division.h"

#include "analysis/numbers.h"

/* A quotient with so few values, as at a border that wraps, is better decided by zones. */
#define FEW_QUOTIENTS 3

static bool follows_unit(const clf_solver *solver, const clf_form *form) {
    bool follows = false;
    for (unsigned i = 0; i < form->count; i++)
        follows |= solver->symbols[form->symbols[i]].follows_unit;
    return follows;
}

/* Notes how the range could be divided so that this quotient is affine in the unit. */
static void suggest_cuts(clf_interpreter *run, const clf_form *dividend, int64_t divisor,
                         clf_bounds quotients) {
    uint64_t slope = clf_magnitude(clf_form_factor(dividend, CLF_UNIT_SYMBOL));
    if (!slope || run->guessing)
        return;
    clf_form limit;
    for (clf_wide q = quotients.most;
         quotients.most - quotients.least < FEW_QUOTIENTS && q > quotients.least; q--)
        if (clf_form_shift(dividend, 1 - q * divisor, &limit))
            clf_suggest_seams(run, &limit);
    clf_footprint *footprint = run->footprint;
    uint64_t known = clf_max(footprint->period, 1);
    uint64_t own = (uint64_t)divisor / clf_gcd(slope, (uint64_t)divisor);
    clf_wide period = (clf_wide)(known / clf_gcd(known, own)) * own;
    if (period < (clf_wide)footprint->unit_count)
        footprint->period = (size_t)period;
}

/* A division and a remainder of the same numbers share their symbols, whatever paths they are on.
 * So the symbols' own bounds must hold on all paths. */
static bool find_division(clf_interpreter *run, const clf_form *whole, const clf_form *dividend,
                          int64_t divisor, clf_division *found) {
    clf_solver *solver = &run->solver;
    for (unsigned i = 0; i < solver->division_count; i++) {
        if (solver->divisions[i].divisor == divisor &&
            clf_forms_equal(&solver->divisions[i].dividend, dividend)) {
            *found = solver->divisions[i];
            return true;
        }
    }
    clf_solver_focus(solver, NULL);
    clf_bounds all = clf_rough_bounds(solver, dividend);
    clf_solver_focus(solver, run->path.facts);
    all = (clf_bounds){clf_floor_divide(all.least, divisor), clf_floor_divide(all.most, divisor)};
    if (!clf_bounds_cover(clf_bounds_of_type(64, true), all))
        return false;
    clf_symbol_kind kind =
        clf_form_is_opaque(solver, dividend) ? CLF_SYMBOL_OPAQUE : CLF_SYMBOL_DERIVED;
    *found = (clf_division){*dividend, divisor, .quotient = clf_symbol_new(solver, all, kind),
                            .whole = *whole};
    found->remainder = clf_symbol_new(solver, (clf_bounds){0, divisor - 1}, kind);
    if (solver->budget < 0 || run->guessing || solver->division_count == CLF_MAX_DIVISIONS)
        return solver->budget >= 0;
    solver->divisions[solver->division_count++] = *found;
    solver->symbols[found->quotient].division = (uint8_t)solver->division_count;
    solver->symbols[found->quotient].follows_unit = follows_unit(solver, dividend);
    return true;
}

/* Parts the form into `whole * divisor + rest`. */
static void part(const clf_form *form, int64_t divisor, clf_form *whole, clf_form *rest) {
    *whole = clf_form_constant((int64_t)clf_floor_divide(form->constant, divisor));
    *rest = clf_form_constant((int64_t)(form->constant - (clf_wide)whole->constant * divisor));
    for (unsigned i = 0; i < form->count; i++) {
        if (form->factors[i] % divisor)
            clf_form_append(rest, form->symbols[i], form->factors[i]);
        else
            clf_form_append(whole, form->symbols[i], form->factors[i] / divisor);
    }
}

/* In a zone of one unit, a remainder would otherwise get a slope that it has in no other. */
static void fix_unit(const clf_interpreter *run, clf_form *form) {
    clf_form unit = clf_form_symbol(CLF_UNIT_SYMBOL);
    int64_t factor = clf_form_factor(form, CLF_UNIT_SYMBOL);
    if (clf_range_size(run->zone) == 1 && factor != INT64_MIN &&
        clf_form_shift(&unit, -(clf_wide)run->zone.begin, &unit))
        clf_form_add(form, -factor, &unit, form);
}

static bool divide_anew(clf_interpreter *run, const clf_form *dividend, int64_t divisor,
                        clf_form *quotient, clf_form *remainder) {
    clf_solver *solver = &run->solver;
    clf_form folded = clf_form_fold(solver, dividend), whole, rest;
    part(&folded, divisor, &whole, &rest);
    fix_unit(run, &rest);
    clf_bounds bounds = clf_tight_bounds(solver, &rest);
    clf_bounds quotients = {clf_floor_divide(bounds.least, divisor),
                            clf_floor_divide(bounds.most, divisor)};
    if (quotients.least == quotients.most)
        return clf_form_shift(&whole, quotients.least, quotient) &&
               clf_form_shift(&rest, -quotients.least * divisor, remainder);
    suggest_cuts(run, &rest, divisor, quotients);
    clf_division division;
    if (!find_division(run, &whole, &rest, divisor, &division))
        return false;
    clf_form own = clf_form_symbol(division.quotient);
    *remainder = clf_form_symbol(division.remainder);
    clf_learn_bounds(solver, &run->path.facts, &own, quotients);
    if (!clf_form_add(&whole, 1, &own, quotient))
        return false;
    if (whole.count) {
        bounds = clf_tight_bounds(solver, &folded);
        clf_learn_bounds(solver, &run->path.facts, quotient,
                         (clf_bounds){clf_floor_divide(bounds.least, divisor),
                                      clf_floor_divide(bounds.most, divisor)});
    }
    return true;
}

/* Returns an earlier division of the same number, by a multiple or a factor of the divisor. */
static const clf_division *find_related(const clf_interpreter *run, const clf_form *dividend,
                                        int64_t divisor) {
    const clf_solver *solver = &run->solver;
    const clf_division *found = NULL;
    for (const clf_division *known = solver->divisions;
         known < solver->divisions + solver->division_count; known++) {
        if (known->divisor == divisor || (known->divisor % divisor && divisor % known->divisor))
            continue;
        clf_form difference;
        if (!clf_form_add(dividend, -known->divisor, &known->whole, &difference) ||
            !clf_form_add(&difference, -1, &known->dividend, &difference))
            continue;
        difference = clf_form_fold(solver, &difference);
        fix_unit(run, &difference);
        found = !difference.count && !difference.constant ? known : found;
    }
    return found;
}

/* `i / w` and `i / (w * h)` are one division and then another, so that x, y and z add up to i. */
bool clf_divide(clf_interpreter *run, const clf_form *dividend, int64_t divisor, clf_form *quotient,
                clf_form *remainder) {
    const clf_division *related = divisor > 1 ? find_related(run, dividend, divisor) : NULL;
    clf_form high, low, middle;
    if (related) {
        high = clf_form_symbol(related->quotient);
        low = clf_form_symbol(related->remainder);
    }
    if (!related || !clf_form_add(&high, 1, &related->whole, &high))
        return divide_anew(run, dividend, divisor, quotient, remainder);
    int64_t other = related->divisor;
    if (other > divisor)
        return divide_anew(run, &low, divisor, &middle, remainder) &&
               clf_form_add(&middle, other / divisor, &high, quotient);
    return divide_anew(run, &high, divisor / other, quotient, &middle) &&
           clf_form_add(&low, other, &middle, remainder);
}

/* The remainder counts only if its dividend varies by less than the divisor. */
bool clf_find_wrapping(clf_solver *solver, const clf_form *form, clf_wrapping *wrapping) {
    for (unsigned i = solver->division_count; i-- > 0;) {
        const clf_division *division = &solver->divisions[i];
        int64_t factor = clf_form_factor(form, division->remainder);
        clf_bounds bounds =
            factor ? clf_tight_bounds(solver, &division->dividend) : (clf_bounds){0};
        if (!factor || bounds.most - bounds.least >= division->divisor / 2)
            continue;
        clf_form remainder = clf_form_symbol(division->remainder), own;
        clf_wide multiple = clf_floor_divide(bounds.most, division->divisor) * division->divisor;
        bool ok = factor != INT64_MIN;
        for (unsigned side = 0; ok && side < 2; side++)
            ok = clf_form_shift(&division->dividend, (side ? 0 : division->divisor) - multiple,
                                &wrapping->remainders[side]) &&
                 clf_form_add(&wrapping->remainders[side], -1, &remainder, &own) &&
                 clf_form_add(form, factor, &own, &wrapping->forms[side]);
        wrapping->divisor = division->divisor;
        if (ok)
            return true;
    }
    return false;
}

/* A dividend has only older symbols than its quotient, so going from the newest down ends. */
static void undo_divisions(const clf_solver *solver, clf_form *form, bool exposes_unit) {
    for (clf_symbol below = UINT32_MAX; solver->division_count;) {
        unsigned term = form->count;
        while (term && (form->symbols[term - 1] >= below ||
                        !solver->symbols[form->symbols[term - 1]].division))
            term--;
        if (!term--)
            return;
        below = form->symbols[term];
        const clf_symbol_state *quotient = &solver->symbols[below];
        clf_symbol remainder = solver->divisions[quotient->division - 1].remainder;
        clf_form undone;
        if (clf_undo_division(solver, form, term, &undone) &&
            (exposes_unit ? quotient->follows_unit
                          : undone.count < form->count || !clf_form_factor(&undone, remainder)))
            *form = undone;
    }
}

void clf_cancel_divisions(const clf_solver *solver, clf_form *form) {
    undo_divisions(solver, form, false);
}

void clf_expose_unit(const clf_solver *solver, clf_form *form) {
    undo_divisions(solver, form, true);
}
