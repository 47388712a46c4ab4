#include "analysis/choice.h"

#include "analysis/conditions.h"
#include "analysis/numbers.h"

/* The result is bounded by itself, and beside each of the first options. */
#define MOST_COMPARED 3

/* What the options are measured from. */
enum {
    FROM_SHARED, /* The terms that they all have. */
    FROM_UNIT,   /* Those, and the terms by which one of them follows the unit. */
    FROM_ZERO,
    FROM_OPTIONS,
    REFERENCES = FROM_OPTIONS + MOST_COMPARED
};

typedef struct {
    bool is_used;
    clf_form form;
    clf_bounds bounds; /* Of each option less the form. */
    uint64_t stride;   /* It divides each such difference. */
} reference;

static bool is_shared(const clf_option *options, unsigned count, const clf_form *form,
                      unsigned term) {
    for (unsigned i = 0; i < count; i++)
        if (clf_form_factor(&options[i].value->form, form->symbols[term]) != form->factors[term])
            return false;
    return true;
}

static void set_references(const clf_solver *solver, const clf_option *options, unsigned count,
                           reference *references) {
    const clf_form *first = &options[0].value->form;
    reference *shared = &references[FROM_SHARED], *unit = &references[FROM_UNIT];
    *shared = (reference){true, .form = clf_form_constant(first->constant)};
    for (unsigned t = 0; t < first->count; t++)
        if (is_shared(options, count, first, t))
            clf_form_append(&shared->form, first->symbols[t], first->factors[t]);
    for (unsigned i = 0; i < count && !unit->is_used; i++) {
        const clf_form *form = &options[i].value->form;
        unit->form = clf_form_constant(first->constant);
        for (unsigned t = 0; t < form->count; t++)
            if (solver->symbols[form->symbols[t]].follows_unit ||
                clf_form_factor(&shared->form, form->symbols[t]))
                clf_form_append(&unit->form, form->symbols[t], form->factors[t]);
        unit->is_used = unit->form.count > shared->form.count;
    }
    references[FROM_ZERO].is_used = shared->form.count || unit->is_used;
    for (unsigned i = 0; count <= MOST_COMPARED && i < count; i++) {
        const clf_form *form = &options[i].value->form;
        references[FROM_OPTIONS + i] = (reference){form->count > shared->form.count, .form = *form};
    }
}

static void measure(clf_solver *solver, const clf_option *options, unsigned count,
                    reference *references) {
    for (unsigned i = 0; i < count; i++) {
        clf_solver_focus(solver, options[i].facts);
        for (reference *from = references; from < references + REFERENCES; from++) {
            clf_form difference;
            from->is_used = from->is_used &&
                            clf_form_add(&options[i].value->form, -1, &from->form, &difference);
            if (!from->is_used)
                continue;
            clf_bounds bounds = clf_tight_bounds(solver, &difference);
            from->bounds = i ? clf_bounds_hull(from->bounds, bounds) : bounds;
            from->stride = clf_gcd(clf_gcd(from->stride, clf_form_stride(&difference)),
                                   clf_magnitude(difference.constant));
        }
    }
}

static clf_wide spread_of(const reference *from) {
    return from->bounds.most - from->bounds.least;
}

/* The result is a reference plus a new symbol, so that a clamped index still follows the unit. */
static clf_form choose_form(clf_interpreter *run, const clf_option *options, unsigned count,
                            unsigned width) {
    clf_solver *solver = &run->solver;
    reference references[REFERENCES] = {0};
    set_references(solver, options, count, references);
    measure(solver, options, count, references);
    clf_solver_focus(solver, run->path.facts);
    const reference *base = &references[FROM_SHARED], *unit = &references[FROM_UNIT];
    if (unit->is_used && (!base->is_used || spread_of(unit) <= spread_of(base)))
        base = unit;
    if (!base->is_used || spread_of(base) >= (clf_wide)1 << clf_min(width, 62) ||
        base->stride > INT64_MAX || !clf_bounds_cover(clf_bounds_of_type(64, true), base->bounds))
        return clf_any_number(run, width);
    bool is_opaque = false;
    for (unsigned i = 0; i < count; i++)
        is_opaque |= clf_form_is_opaque(solver, &options[i].value->form);
    int64_t stride = (int64_t)clf_max(base->stride, 1);
    clf_bounds steps = {clf_floor_divide(base->bounds.least, stride),
                        clf_floor_divide(base->bounds.most, stride)};
    clf_form result = clf_some_number(run, steps, 64, is_opaque), difference;
    if (!clf_form_add(&base->form, stride, &result, &result))
        return clf_any_number(run, width);
    for (const reference *from = references; from < references + REFERENCES; from++)
        if (from->is_used && from != base && clf_form_add(&result, -1, &from->form, &difference))
            clf_learn_bounds(solver, &run->path.facts, &difference, from->bounds);
    return result;
}

static bool is_flag(const clf_value *value) {
    return value->when || (!value->form.count && clf_magnitude(value->form.constant) <= 1);
}

/* A flag that only some paths set remembers what was known on those. */
static const clf_condition *choose_conditions(clf_interpreter *run, const clf_option *options,
                                              unsigned count) {
    clf_condition *when = clf_solver_allocate(&run->solver, 2 * sizeof *when);
    for (unsigned is_set = 0; when && is_set < 2; is_set++) {
        const clf_fact *facts = NULL;
        bool is_possible = false;
        for (unsigned i = 0; i < count; i++) {
            clf_path path = {.facts = options[i].facts};
            if (!clf_assume(run, &path, options[i].value, is_set))
                continue;
            facts = is_possible ? clf_facts_join(&run->solver, facts, path.facts) : path.facts;
            is_possible = true;
        }
        when[is_set] = (clf_condition){facts, clf_facts_common(facts, run->path.facts),
                                       .is_impossible = !is_possible};
    }
    return when;
}

clf_value clf_choose(clf_interpreter *run, const clf_option *options, unsigned count,
                     unsigned width) {
    clf_value chosen = *options[0].value;
    bool is_same = true, are_flags = true;
    for (unsigned i = 0; i < count; i++) {
        const clf_value *value = options[i].value;
        is_same &= clf_forms_equal(&value->form, &chosen.form) && value->when == chosen.when;
        are_flags &= !value->objects && is_flag(value);
        chosen.objects |= value->objects;
    }
    if (!is_same) {
        chosen.when = are_flags ? choose_conditions(run, options, count) : NULL;
        chosen = (clf_value){choose_form(run, options, count, width), chosen.objects, chosen.when,
                             .stand_ins = {0}};
    }
    clf_solver_focus(&run->solver, run->path.facts);
    return chosen;
}

clf_value clf_choose_by(clf_interpreter *run, const clf_value *flag, const clf_value *if_set,
                        const clf_value *if_clear, unsigned width) {
    const clf_value *values[] = {if_clear, if_set};
    clf_option options[2];
    unsigned count = 0;
    for (unsigned is_set = 0; is_set < 2; is_set++) {
        clf_path path = {.facts = run->path.facts};
        if (clf_assume(run, &path, flag, is_set))
            options[count++] = (clf_option){values[is_set], path.facts};
    }
    /* If neither is possible, no work-item is here, and any value will do. */
    if (!count)
        options[count++] = (clf_option){if_set, run->path.facts};
    return clf_choose(run, options, count, width);
}
