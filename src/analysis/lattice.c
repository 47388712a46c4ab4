#include "analysis/lattice.h"

#define MOST_GROUPS 6

/* Symbols that a condition ties together, as a global id does a group's and a local one. Their sum
 * takes every value within the bounds. */
typedef struct {
    clf_form sum;
    clf_bounds bounds;
} group;

typedef struct {
    unsigned count;
    group groups[MOST_GROUPS];
} grouping;

static bool drop_fixed_symbols(const clf_solver *solver, const clf_form *form, clf_form *rest) {
    *rest = clf_form_constant(form->constant);
    for (unsigned i = 0; i < form->count; i++) {
        const clf_symbol_state *symbol = &solver->symbols[form->symbols[i]];
        if (symbol->low != symbol->high)
            clf_form_append(rest, form->symbols[i], form->factors[i]);
        else if (!clf_form_shift(rest, (clf_wide)form->factors[i] * symbol->low, rest))
            return false;
    }
    return true;
}

static bool add_axis(clf_lattice *lattice, int64_t factor, clf_bounds values) {
    if (!clf_bounds_cover((clf_bounds){-CLF_FAR, CLF_FAR}, values) ||
        clf_magnitude(factor) > CLF_FAR || lattice->axis_count == CLF_MAX_TERMS)
        return false;
    lattice->bounds.least += factor * (factor > 0 ? values.least : values.most);
    lattice->bounds.most += factor * (factor > 0 ? values.most : values.least);
    if (!factor || values.least == values.most)
        return true;
    unsigned at = lattice->axis_count++;
    for (; at && lattice->axes[at - 1].stride > clf_magnitude(factor); at--)
        lattice->axes[at] = lattice->axes[at - 1];
    lattice->axes[at].stride = clf_magnitude(factor);
    lattice->axes[at].count = (uint64_t)(values.most - values.least + 1);
    return true;
}

static bool add_terms(const clf_solver *solver, const clf_form *form, clf_lattice *lattice) {
    lattice->bounds.least += form->constant;
    lattice->bounds.most += form->constant;
    bool ok = true;
    for (unsigned i = 0; ok && i < form->count; i++) {
        const clf_symbol_state *symbol = &solver->symbols[form->symbols[i]];
        ok = add_axis(lattice, form->factors[i], (clf_bounds){symbol->low, symbol->high});
    }
    return ok && clf_bounds_cover((clf_bounds){-CLF_FAR, CLF_FAR}, lattice->bounds);
}

static bool share_symbols(const clf_form *a, const clf_form *b) {
    for (unsigned i = 0; i < a->count; i++)
        if (clf_form_factor(b, a->symbols[i]))
            return true;
    return false;
}

static group *find_group(const clf_solver *solver, grouping *all, const clf_form *sum) {
    for (group *known = all->groups; known < all->groups + all->count; known++)
        if (share_symbols(&known->sum, sum))
            return clf_forms_equal(&known->sum, sum) ? known : NULL;
    clf_lattice values = {0};
    if (all->count == MOST_GROUPS || !add_terms(solver, sum, &values))
        return NULL;
    uint64_t run = 1;
    for (unsigned i = 0; i < values.axis_count; i++) {
        if (values.axes[i].stride > run)
            return NULL;
        run += values.axes[i].stride * (values.axes[i].count - 1);
    }
    all->groups[all->count] = (group){*sum, values.bounds};
    return &all->groups[all->count++];
}

static bool add_condition(const clf_solver *solver, const clf_form *condition, grouping *all) {
    if (clf_rough_bounds(solver, condition).most <= 0)
        return true;
    clf_form sum;
    if (condition->count == 1 || !drop_fixed_symbols(solver, condition, &sum) || !sum.count)
        return false;
    sum = clf_inequality_reduce(&sum);
    clf_wide limit = -(clf_wide)sum.constant;
    bool is_upper = sum.factors[0] > 0;
    sum.constant = 0;
    group *tied =
        clf_form_scale(&sum, is_upper ? 1 : -1, &sum) ? find_group(solver, all, &sum) : NULL;
    if (tied && is_upper)
        tied->bounds.most = clf_wide_min(tied->bounds.most, limit);
    else if (tied)
        tied->bounds.least = clf_wide_max(tied->bounds.least, -limit);
    return tied && tied->bounds.least <= tied->bounds.most;
}

static bool find_lattice(const clf_solver *solver, const clf_form *form, clf_lattice *lattice) {
    grouping all;
    all.count = 0;
    clf_form rest;
    bool ok = drop_fixed_symbols(solver, form, &rest);
    for (const clf_fact *fact = solver->focus; ok && fact; fact = fact->next)
        ok = add_condition(solver, &fact->form, &all);
    for (const group *tied = all.groups; ok && tied < all.groups + all.count; tied++) {
        int64_t multiple = clf_form_factor(&rest, tied->sum.symbols[0]) / tied->sum.factors[0];
        ok = add_axis(lattice, multiple, tied->bounds) &&
             clf_form_add(&rest, -multiple, &tied->sum, &rest) && !share_symbols(&tied->sum, &rest);
    }
    return ok && add_terms(solver, &rest, lattice);
}

bool clf_lattice_of(clf_interpreter *run, const clf_form *form, clf_lattice *lattice) {
    clf_solver *solver = &run->solver;
    clf_form folded = clf_form_fold(solver, form);
    if (!run->path.is_exact || !clf_form_is_free(solver, &folded))
        return false;
    *lattice = (clf_lattice){0};
    clf_solver_focus(solver, run->path.conditions);
    bool ok = find_lattice(solver, &folded, lattice);
    clf_solver_focus(solver, run->path.facts);
    return ok;
}

clf_byte_box clf_lattice_box(const clf_lattice *lattice, size_t bytes) {
    clf_byte_box box = {(size_t)lattice->bounds.least, .run = bytes};
    unsigned levels = 0;
    for (unsigned i = 0; i < lattice->axis_count; i++) {
        size_t stride = lattice->axes[i].stride, more = lattice->axes[i].count - 1;
        struct clf_box_level *last = &box.levels[clf_less(levels, 1)];
        if (!levels && stride <= box.run)
            box.run += stride * more;
        else if (levels && stride % last->pitch == 0 && stride / last->pitch <= last->count)
            last->count += stride / last->pitch * more;
        else if (levels < CLF_BOX_LEVELS && stride >= clf_range_size(clf_box_hull(&box)))
            box.levels[levels++] = (struct clf_box_level){more + 1, stride};
    }
    return box;
}
