#include "analysis/inference.h"

/* A join looks at so many of a path's newest facts. */
#define MOST_JOINED 32

clf_form clf_inequality_reduce(const clf_form *form) {
    clf_form reduced = *form;
    uint64_t stride = clf_form_stride(form);
    if (stride <= 1 || stride > INT64_MAX)
        return reduced;
    for (unsigned i = 0; i < form->count; i++)
        reduced.factors[i] /= (int64_t)stride;
    reduced.constant = (int64_t)-clf_floor_divide(-(clf_wide)form->constant, stride);
    return reduced;
}

bool clf_undo_division(const clf_solver *solver, const clf_form *form, unsigned term,
                       clf_form *undone) {
    unsigned index = solver->symbols[form->symbols[term]].division;
    if (!index || form->factors[term] % solver->divisions[index - 1].divisor)
        return false;
    const clf_division *division = &solver->divisions[index - 1];
    clf_form zero = {0};
    clf_form_append(&zero, division->quotient, -division->divisor);
    clf_form_append(&zero, division->remainder, -1);
    return clf_form_add(&zero, 1, &division->dividend, &zero) &&
           clf_form_add(form, form->factors[term] / division->divisor, &zero, undone);
}

bool clf_inequality_of_dividend(const clf_solver *solver, const clf_form *form, unsigned term,
                                clf_form *result) {
    unsigned index = solver->symbols[form->symbols[term]].division;
    return index && clf_form_scale(form, solver->divisions[index - 1].divisor, result) &&
           clf_undo_division(solver, result, term, result);
}

/* Adds the fact `sign * symbol <= most`, if that is news. Returns false if it can't be so. */
static bool bound_symbol(clf_solver *solver, clf_symbol symbol, int sign, clf_wide most) {
    const clf_symbol_state *state = &solver->symbols[symbol];
    clf_bounds known = sign > 0 ? (clf_bounds){state->low, state->high}
                                : (clf_bounds){-(clf_wide)state->high, -(clf_wide)state->low};
    clf_form form = {.count = 1, .symbols = {symbol}, .factors = {sign}};
    if (most >= known.least && most < known.most && clf_form_shift(&form, -most, &form))
        clf_solver_focus(solver, clf_facts_push(solver, solver->focus, &form));
    return most >= known.least;
}

/* Each term can be no more than the least of the others leaves room for. */
static bool bound_terms(clf_solver *solver, const clf_form *form) {
    clf_wide slack = -clf_rough_bounds(solver, form).least;
    bool is_possible = slack >= 0;
    for (unsigned i = 0; is_possible && slack < (clf_wide)1 << 90 && i < form->count; i++) {
        const clf_symbol_state *symbol = &solver->symbols[form->symbols[i]];
        int sign = form->factors[i] > 0 ? 1 : -1;
        clf_wide least = sign > 0 ? symbol->low : -(clf_wide)symbol->high;
        is_possible =
            bound_symbol(solver, form->symbols[i], sign,
                         least + clf_floor_divide(slack, clf_magnitude(form->factors[i])));
    }
    return is_possible;
}

/* What is learnt of a dividend after the division bounds the quotient too. */
static bool bound_quotients(clf_solver *solver, const clf_form *learnt) {
    bool is_possible = true;
    for (unsigned i = 0; is_possible && i < solver->division_count; i++) {
        const clf_division *division = &solver->divisions[i];
        if (!clf_form_factor(&division->dividend, learnt->symbols[learnt->count - 1]))
            continue;
        clf_bounds bounds = clf_tight_bounds(solver, &division->dividend);
        is_possible = bound_symbol(solver, division->quotient, 1,
                                   clf_floor_divide(bounds.most, division->divisor)) &&
                      bound_symbol(solver, division->quotient, -1,
                                   -clf_floor_divide(bounds.least, division->divisor));
    }
    return is_possible;
}

static void push_relation(clf_solver *solver, const clf_form *form) {
    clf_form reduced = clf_inequality_reduce(form);
    if (reduced.count > 1)
        clf_solver_focus(solver, clf_facts_push(solver, solver->focus, &reduced));
}

/* What is learnt of a remainder bounds the dividend: the last id with `id % 8 == 0` is 7 short. */
static bool bound_dividends(clf_solver *solver, const clf_form *learnt) {
    bool is_possible = true;
    for (unsigned i = solver->division_count; is_possible && i-- > 0;) {
        const clf_division *division = &solver->divisions[i];
        int64_t factor = clf_form_factor(learnt, division->remainder);
        if (!factor)
            continue;
        const clf_symbol_state *q = &solver->symbols[division->quotient],
                               *r = &solver->symbols[division->remainder];
        bool is_upper = factor > 0;
        clf_wide limit = is_upper ? (clf_wide)q->high * division->divisor + r->high
                                  : -((clf_wide)q->low * division->divisor + r->low);
        clf_form fact;
        if (!clf_form_scale(&division->dividend, is_upper ? 1 : -1, &fact) ||
            !clf_form_shift(&fact, -limit, &fact) || clf_rough_bounds(solver, &fact).most <= 0)
            continue;
        push_relation(solver, &fact);
        is_possible = bound_terms(solver, &fact);
    }
    return is_possible;
}

static bool learn_one(clf_solver *solver, const clf_form *form) {
    if (clf_rough_bounds(solver, form).most <= 0)
        return true;
    if (!form->count || clf_tight_least(solver, form) > 0)
        return false;
    clf_form reduced = clf_inequality_reduce(form);
    push_relation(solver, &reduced);
    return bound_terms(solver, &reduced) && bound_quotients(solver, &reduced) &&
           bound_dividends(solver, &reduced);
}

/* The dividend may end in a quotient itself, as a plane's does in a row. */
static bool learn_of_dividends(clf_solver *solver, clf_form form, unsigned term) {
    bool is_possible = true;
    for (clf_form next;
         is_possible && term < form.count && clf_inequality_of_dividend(solver, &form, term, &next);
         form = next) {
        const clf_form *dividend =
            &solver->divisions[solver->symbols[form.symbols[term]].division - 1].dividend;
        is_possible = learn_one(solver, &next);
        for (term = 0;
             term < next.count && next.symbols[term] != dividend->symbols[dividend->count - 1];)
            term++;
    }
    return is_possible;
}

/* An address such as `i / w * w + x` no longer has the quotient that a guard has tested. */
bool clf_learn(clf_solver *solver, const clf_fact **facts, const clf_form *form) {
    clf_solver_focus(solver, *facts);
    bool is_news = clf_rough_bounds(solver, form).most > 0, is_possible = learn_one(solver, form);
    for (unsigned i = 0; is_news && is_possible && i < form->count; i++)
        is_possible = learn_of_dividends(solver, *form, i);
    *facts = solver->focus;
    return is_possible;
}

void clf_learn_bounds(clf_solver *solver, const clf_fact **facts, const clf_form *form,
                      clf_bounds bounds) {
    clf_form fact;
    if (clf_form_shift(form, -bounds.most, &fact))
        clf_learn(solver, facts, &fact);
    if (clf_form_scale(form, -1, &fact) && clf_form_shift(&fact, bounds.least, &fact))
        clf_learn(solver, facts, &fact);
}

/* Each of one path's facts is loosened until it holds on the other too. */
const clf_fact *clf_facts_join(clf_solver *solver, const clf_fact *a, const clf_fact *b) {
    const clf_fact *joined = clf_facts_common(a, b);
    clf_form loosened[MOST_JOINED];
    unsigned count = 0;
    clf_solver_focus(solver, b);
    for (const clf_fact *fact = a; b != joined && fact != joined && count < MOST_JOINED;
         fact = fact->next)
        count += clf_form_shift(&fact->form, -clf_wide_max(clf_tight_most(solver, &fact->form), 0),
                                &loosened[count]);
    for (unsigned i = 0; i < count; i++)
        clf_learn(solver, &joined, &loosened[i]);
    return joined;
}
