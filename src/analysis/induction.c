#include "analysis/induction.h"

#include "analysis/arithmetic.h"
#include "analysis/numbers.h"

/* Steps that vary by more than this say nothing useful. */
#define WIDEST_STEPS ((clf_wide)1 << 28)

static clf_bounds signed_bounds(clf_interpreter *run, const clf_form *form, unsigned width) {
    clf_form number;
    clf_bounds type = clf_bounds_of_type(width, width > 1);
    if (!clf_fit_type(run, form, width, width > 1, &number))
        return type;
    clf_bounds bounds = clf_tight_bounds(&run->solver, &number);
    return clf_bounds_cover(type, bounds) ? bounds : type;
}

/* Of its first value. */
static clf_bounds entry_bounds(clf_interpreter *run, const clf_induction *variable,
                               const clf_fact *entry) {
    const clf_fact *focus = run->solver.focus;
    clf_solver_focus(&run->solver, entry);
    clf_bounds bounds = signed_bounds(run, &variable->first->form, variable->width);
    clf_solver_focus(&run->solver, focus);
    return bounds;
}

/* Steps are worth following if they are all the same, or all go one way. */
static bool are_useful(clf_bounds steps, unsigned width) {
    return clf_bounds_cover(clf_bounds_of_type(64, true), steps) &&
           (steps.least == steps.most ||
            (width > 8 && (steps.least >= 0 || steps.most <= 0) &&
             clf_bounds_cover((clf_bounds){-WIDEST_STEPS, WIDEST_STEPS}, steps)));
}

static clf_bounds find_steps(clf_interpreter *run, const clf_form *from, const clf_form *to,
                             unsigned width) {
    clf_form step = clf_add(run, to, -1, from, width);
    return clf_tight_bounds(&run->solver, &step);
}

static void keep_within_bounds(clf_interpreter *run, clf_induction *variable,
                               const clf_fact *entry) {
    variable->takes_steps = false;
    variable->widenings = 0;
    variable->bounds = entry_bounds(run, variable, entry);
}

void clf_induction_guess(clf_interpreter *run, clf_induction *variable, const clf_value *next,
                         const clf_fact *entry) {
    int64_t number;
    variable->objects = variable->first->objects | next->objects;
    variable->is_constant =
        !variable->first->form.count && clf_is_constant(run, &next->form, &number);
    variable->is_opaque = clf_form_is_opaque(&run->solver, &next->form);
    variable->bounds = find_steps(run, &variable->first->form, &next->form, variable->width);
    variable->takes_steps = are_useful(variable->bounds, variable->width);
    if (!variable->takes_steps)
        keep_within_bounds(run, variable, entry);
}

/* The sum of its steps so far. */
static clf_form drift_of(clf_interpreter *run, const clf_induction *variable, clf_symbol counter) {
    clf_bounds steps = variable->bounds;
    clf_wide rounds = run->solver.symbols[counter].most;
    clf_bounds sums = clf_bounds_hull((clf_bounds){steps.least * rounds, steps.most * rounds},
                                      (clf_bounds){0, 0});
    if (!clf_bounds_cover(clf_bounds_of_type(63, true), sums))
        return clf_any_number(run, variable->width);
    clf_form drift = clf_some_number(run, sums, 64, variable->is_opaque);
    clf_form count = clf_form_symbol(counter), rest;
    if (clf_form_add(&drift, (int64_t)-steps.most, &count, &rest))
        clf_learn(&run->solver, &run->path.facts, &rest);
    if (clf_form_scale(&count, (int64_t)steps.least, &rest) &&
        clf_form_add(&rest, -1, &drift, &rest))
        clf_learn(&run->solver, &run->path.facts, &rest);
    return drift;
}

clf_value clf_induction_value(clf_interpreter *run, const clf_induction *variable,
                              clf_symbol counter) {
    clf_value value = {.objects = variable->objects};
    if (!variable->takes_steps) {
        value.form = clf_some_number(run, variable->bounds, variable->width, true);
        return value;
    }
    bool is_affine = clf_induction_is_affine(variable);
    clf_form change = is_affine ? clf_form_symbol(counter) : drift_of(run, variable, counter);
    value.form = clf_add(run, &variable->first->form,
                         is_affine ? (int64_t)variable->bounds.least : 1, &change, variable->width);
    return value;
}

/* Bounds first grow as far as they must, and then to the ends of the type. */
bool clf_induction_check(clf_interpreter *run, clf_induction *variable, const clf_value *value,
                         const clf_value *next, const clf_fact *entry) {
    unsigned width = variable->width;
    bool holds = !(next->objects & ~variable->objects);
    variable->objects |= next->objects;
    clf_bounds found = variable->takes_steps ? find_steps(run, &value->form, &next->form, width)
                                             : signed_bounds(run, &next->form, width);
    if (clf_bounds_cover(variable->bounds, found))
        return holds;
    clf_bounds both = clf_bounds_hull(variable->bounds, found);
    bool is_first = !variable->widenings++;
    if (variable->takes_steps && !(is_first && are_useful(both, width))) {
        keep_within_bounds(run, variable, entry);
        return false;
    }
    clf_bounds type = clf_bounds_of_type(width, width > 1);
    if (!is_first && both.least < variable->bounds.least)
        both.least = type.least;
    if (!is_first && both.most > variable->bounds.most)
        both.most = type.most;
    variable->bounds = both;
    return false;
}

bool clf_induction_narrow(clf_interpreter *run, clf_induction *variable, const clf_value *next,
                          const clf_fact *entry) {
    if (variable->takes_steps || variable->widenings < 2)
        return false;
    clf_bounds needed = clf_bounds_hull(signed_bounds(run, &next->form, variable->width),
                                        entry_bounds(run, variable, entry));
    bool is_much_narrower =
        2 * (needed.most - needed.least) < variable->bounds.most - variable->bounds.least;
    if (is_much_narrower)
        variable->bounds = needed;
    return is_much_narrower;
}

void clf_induction_drop_steps(clf_interpreter *run, clf_induction *variable,
                              const clf_fact *entry) {
    if (variable->takes_steps && (variable->bounds.least || variable->bounds.most))
        keep_within_bounds(run, variable, entry);
}
