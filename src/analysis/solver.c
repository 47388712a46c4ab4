#include "analysis/solver.h"

#include <stdalign.h>
#include <stdlib.h>

#define CHUNK_BYTES ((size_t)32 << 10)
#define FIRST_SYMBOLS 128

/* A term beyond this leaves its form unbounded. Sums of smaller ones can't overflow. */
#define ENDLESS ((clf_wide)1 << 100)

/* The budget also bounds memory, since so many bytes cost as much as an instruction. */
#define BYTES_PER_STEP 64

typedef struct clf_chunk {
    struct clf_chunk *next;
    size_t used, capacity;
    alignas(max_align_t) char data[];
} chunk;

static void free_chunks(chunk *first) {
    for (chunk *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

bool clf_solver_restart(clf_solver *solver, clf_bounds units) {
    if (solver->chunks) {
        free_chunks(solver->chunks->next);
        solver->chunks->next = NULL;
        solver->chunks->used = 0;
    }
    solver->symbol_count = solver->division_count = solver->relation_count = 0;
    solver->focus = NULL;
    clf_symbol_new(solver, units, CLF_SYMBOL_FREE);
    if (solver->symbol_count)
        solver->symbols[CLF_UNIT_SYMBOL].follows_unit = true;
    return solver->symbol_count > 0;
}

void clf_solver_clear(clf_solver *solver) {
    free_chunks(solver->chunks);
    free(solver->symbols);
}

void *clf_solver_allocate(clf_solver *solver, size_t bytes) {
    bytes += -bytes % alignof(max_align_t);
    solver->budget -= (int64_t)(bytes / BYTES_PER_STEP);
    chunk *last = solver->chunks;
    if (!last || bytes > last->capacity - last->used) {
        size_t capacity = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        last = solver->budget < 0 ? NULL : malloc(sizeof *last + capacity);
        if (!last) {
            solver->budget = -1;
            return NULL;
        }
        *last = (chunk){solver->chunks, 0, capacity};
        solver->chunks = last;
    }
    last->used += bytes;
    return last->data + last->used - bytes;
}

clf_symbol clf_symbol_new(clf_solver *solver, clf_bounds bounds, clf_symbol_kind kind) {
    if (solver->symbol_count == solver->symbol_capacity) {
        clf_symbol capacity = solver->symbol_capacity ? 2 * solver->symbol_capacity : FIRST_SYMBOLS;
        clf_symbol_state *symbols =
            solver->budget < 0 ? NULL : realloc(solver->symbols, capacity * sizeof *symbols);
        if (!symbols) {
            solver->budget = -1;
            return CLF_UNIT_SYMBOL;
        }
        solver->symbols = symbols;
        solver->symbol_capacity = capacity;
    }
    int64_t least = (int64_t)bounds.least, most = (int64_t)bounds.most;
    solver->symbols[solver->symbol_count] =
        (clf_symbol_state){least, most, .low = least, .high = most, .kind = kind};
    solver->budget--;
    return solver->symbol_count++;
}

static unsigned count_kind(const clf_solver *solver, const clf_form *form, clf_symbol_kind kind) {
    unsigned count = 0;
    for (unsigned i = 0; i < form->count; i++)
        count += solver->symbols[form->symbols[i]].kind == kind;
    return count;
}

bool clf_form_is_opaque(const clf_solver *solver, const clf_form *form) {
    return count_kind(solver, form, CLF_SYMBOL_OPAQUE) > 0;
}

bool clf_form_is_free(const clf_solver *solver, const clf_form *form) {
    return count_kind(solver, form, CLF_SYMBOL_FREE) == form->count;
}

static unsigned length_of(const clf_fact *facts) {
    return facts ? facts->length : 0;
}

static uint64_t mask_of(const clf_form *form) {
    uint64_t mask = 0;
    for (unsigned i = 0; i < form->count; i++)
        mask |= (uint64_t)1 << form->symbols[i] % 64;
    return mask;
}

const clf_fact *clf_facts_push(clf_solver *solver, const clf_fact *facts, const clf_form *form) {
    clf_fact *fact = clf_solver_allocate(solver, sizeof *fact);
    if (fact)
        *fact = (clf_fact){facts, length_of(facts) + 1, mask_of(form), *form};
    return fact ? fact : facts;
}

const clf_fact *clf_facts_common(const clf_fact *a, const clf_fact *b) {
    while (a && b && a != b) {
        if (a->length > b->length)
            a = a->next;
        else
            b = b->next;
    }
    return a == b ? a : NULL;
}

static void apply(clf_solver *solver, const clf_fact *fact) {
    const clf_form *form = &fact->form;
    if (form->count > 1 && solver->relation_count < CLF_MAX_RELATIONS)
        solver->relations[solver->relation_count++] = fact;
    if (form->count != 1)
        return;
    clf_symbol_state *symbol = &solver->symbols[form->symbols[0]];
    clf_wide limit = clf_floor_divide(-(clf_wide)form->constant, clf_magnitude(form->factors[0]));
    if (form->factors[0] > 0)
        symbol->high = (int64_t)clf_wide_max(clf_wide_min(symbol->high, limit), symbol->low);
    else
        symbol->low = (int64_t)clf_wide_min(clf_wide_max(symbol->low, -limit), symbol->high);
}

/* Of more relations than there is room for, the newest are kept. */
void clf_solver_focus(clf_solver *solver, const clf_fact *facts) {
    const clf_fact *applied = solver->focus;
    if (facts == applied)
        return;
    if (clf_facts_common(facts, applied) != applied ||
        solver->relation_count + length_of(facts) - length_of(applied) > CLF_MAX_RELATIONS) {
        for (; applied; applied = applied->next) {
            clf_symbol_state *symbol = &solver->symbols[applied->form.symbols[0]];
            symbol->low = symbol->least;
            symbol->high = symbol->most;
        }
        solver->relation_count = 0;
    }
    solver->budget -= (length_of(facts) - length_of(applied)) / 4;
    for (const clf_fact *fact = facts; fact != applied; fact = fact->next)
        apply(solver, fact);
    solver->focus = facts;
}

/* The most that `sign` times the form can be. */
static clf_wide rough_most(const clf_solver *solver, const clf_form *form, int sign) {
    clf_wide most = (clf_wide)sign * form->constant;
    for (unsigned i = 0; i < form->count; i++) {
        const clf_symbol_state *symbol = &solver->symbols[form->symbols[i]];
        int64_t factor = form->factors[i];
        clf_wide term =
            (clf_wide)factor * ((factor > 0) == (sign > 0) ? symbol->high : symbol->low);
        term = sign > 0 ? term : -term;
        if (term >= ENDLESS)
            return CLF_MAX_TERMS * ENDLESS;
        most += clf_wide_max(term, -ENDLESS);
    }
    return most < ENDLESS / 2 ? most : CLF_MAX_TERMS * ENDLESS;
}

clf_bounds clf_rough_bounds(const clf_solver *solver, const clf_form *form) {
    return (clf_bounds){-rough_most(solver, form, -1), rough_most(solver, form, 1)};
}

/* A form that is no less than the one whose bound is wanted, and its own rough bound. */
typedef struct {
    clf_form form;
    clf_wide most;
} majorant;

/* Taking a positive multiple of a fact from a form can only make it greater. Of the multiples that
 * cancel a symbol in `mask`, this finds the one that leaves the least bound, if there is any. */
static bool cancel(clf_solver *solver, const clf_form *form, uint64_t mask, const clf_fact *fact,
                   majorant *best) {
    bool is_found = false;
    int64_t last = 0;
    for (unsigned i = 0; fact->mask & mask && i < fact->form.count; i++) {
        clf_symbol symbol = fact->form.symbols[i];
        int64_t factor = mask >> symbol % 64 & 1 ? clf_form_factor(form, symbol) : 0;
        int64_t multiple = factor == INT64_MIN ? 0 : factor / fact->form.factors[i];
        majorant next;
        if (multiple <= 0 || multiple == last ||
            !clf_form_add(form, -multiple, &fact->form, &next.form))
            continue;
        last = multiple;
        solver->budget--;
        next.most = rough_most(solver, &next.form, 1);
        if (!is_found || next.most < best->most)
            *best = next;
        is_found = true;
    }
    return is_found;
}

/* A fact that brings in a new symbol may only pay once a second fact has cancelled that. */
static bool improve(clf_solver *solver, majorant *best) {
    const majorant start = *best;
    uint64_t mask = mask_of(&start.form);
    for (unsigned i = 0; i < solver->relation_count; i++) {
        majorant first, second;
        if (!cancel(solver, &start.form, mask, solver->relations[i], &first))
            continue;
        if (first.most < best->most)
            *best = first;
        uint64_t added = solver->relations[i]->mask & ~mask;
        for (unsigned j = 0; added && j < solver->relation_count; j++)
            if (cancel(solver, &first.form, added, solver->relations[j], &second) &&
                second.most < best->most)
                *best = second;
    }
    return best->most < start.most;
}

clf_wide clf_tight_most(clf_solver *solver, const clf_form *form) {
    if (!solver->relation_count || !form->count)
        return rough_most(solver, form, 1);
    majorant best = {*form, rough_most(solver, form, 1)};
    for (unsigned round = 0; round < CLF_MAX_TERMS && solver->budget >= 0; round++)
        if (!improve(solver, &best))
            break;
    return best.most;
}

clf_wide clf_tight_least(clf_solver *solver, const clf_form *form) {
    clf_form negated;
    return solver->relation_count && clf_form_scale(form, -1, &negated)
               ? -clf_tight_most(solver, &negated)
               : -rough_most(solver, form, -1);
}

/* Facts that contradict each other can cross the bounds. No work-item is then on the path. */
clf_bounds clf_tight_bounds(clf_solver *solver, const clf_form *form) {
    clf_bounds bounds = {clf_tight_least(solver, form), clf_tight_most(solver, form)};
    return bounds.least <= bounds.most ? bounds : clf_rough_bounds(solver, form);
}

clf_form clf_form_fold(const clf_solver *solver, const clf_form *form) {
    clf_form folded = {.constant = form->constant};
    for (unsigned i = 0; i < form->count; i++) {
        const clf_symbol_state *symbol = &solver->symbols[form->symbols[i]];
        if (form->symbols[i] == CLF_UNIT_SYMBOL || symbol->low != symbol->high ||
            !clf_form_shift(&folded, (clf_wide)form->factors[i] * symbol->low, &folded))
            clf_form_append(&folded, form->symbols[i], form->factors[i]);
    }
    return folded;
}
