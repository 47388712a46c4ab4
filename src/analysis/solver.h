/* The solver keeps the symbols, and bounds forms by what is known of them on one path through a
 * kernel. A bound may be loose, but is never wrong. */
#ifndef CLF_ANALYSIS_SOLVER_H
#define CLF_ANALYSIS_SOLVER_H

#include "analysis/form.h"

#include <stddef.h>

#define CLF_MAX_RELATIONS 64
#define CLF_MAX_DIVISIONS 48

/* The first symbol is the index of the work-item's unit along the cut. */
#define CLF_UNIT_SYMBOL 0

typedef enum {
    CLF_SYMBOL_DERIVED, /* It is worked out from others. */
    CLF_SYMBOL_OPAQUE,  /* Likewise, and from data, or by arithmetic that was not followed. */
    CLF_SYMBOL_FREE,    /* An id or a loop's counter: free symbols take all values together. */
} clf_symbol_kind;

typedef struct {
    int64_t least, most; /* On any path. */
    int64_t low, high;   /* By the facts in focus. */
    clf_symbol_kind kind;
    uint8_t division;  /* For a quotient, 1 more than the index of its division. */
    uint8_t dimension; /* For an id, 1 more than its dimension. For a counter, 4. */
    bool follows_unit; /* It is the unit, or a quotient of something that follows that. */
} clf_symbol_state;

/* A fact says that its form is at most 0. Lists of them never change, and share their tails. */
typedef struct clf_fact {
    const struct clf_fact *next;
    unsigned length; /* Of the list from here on. */
    uint64_t mask;   /* A bit for each symbol, modulo 64. */
    clf_form form;
} clf_fact;

/* dividend = divisor * quotient + remainder, and 0 <= remainder < divisor. */
typedef struct {
    clf_form dividend;
    int64_t divisor;
    clf_symbol quotient, remainder;
    clf_form whole; /* The kernel divided `dividend + whole * divisor`. */
} clf_division;

typedef struct {
    /* Work that may still be done. Once that is spent, or memory runs out, it is negative: calls
     * are then still safe, but their results mean nothing. */
    int64_t budget;

    struct clf_chunk *chunks;
    clf_symbol_state *symbols;
    clf_symbol symbol_count, symbol_capacity;
    unsigned division_count;
    clf_division divisions[CLF_MAX_DIVISIONS];

    const clf_fact *focus;
    unsigned relation_count;
    const clf_fact *relations[CLF_MAX_RELATIONS]; /* The facts in focus that have several terms. */
} clf_solver;

/* Forgets all but the budget, and makes the unit's symbol. Returns false if memory runs out. */
bool clf_solver_restart(clf_solver *solver, clf_bounds units);
void clf_solver_clear(clf_solver *solver);

/* Returns memory that lasts until the next restart, or NULL. */
void *clf_solver_allocate(clf_solver *solver, size_t bytes);

/* The bounds must fit 64 bits. */
clf_symbol clf_symbol_new(clf_solver *solver, clf_bounds bounds, clf_symbol_kind kind);

/* Whether any of its symbols is opaque, and whether all are free. */
bool clf_form_is_opaque(const clf_solver *solver, const clf_form *form);
bool clf_form_is_free(const clf_solver *solver, const clf_form *form);

/* Puts a fact before a list, as it is. */
const clf_fact *clf_facts_push(clf_solver *solver, const clf_fact *facts, const clf_form *form);

/* The tail that two lists share. */
const clf_fact *clf_facts_common(const clf_fact *a, const clf_fact *b);

/* Makes these the facts that bounds go by. */
void clf_solver_focus(clf_solver *solver, const clf_fact *facts);

/* Bounds from each symbol's own, which is quick, and from the relations between symbols too. */
clf_bounds clf_rough_bounds(const clf_solver *solver, const clf_form *form);
clf_bounds clf_tight_bounds(clf_solver *solver, const clf_form *form);
clf_wide clf_tight_most(clf_solver *solver, const clf_form *form);
clf_wide clf_tight_least(clf_solver *solver, const clf_form *form);

/* Replaces the symbols that have only one value, but for the unit's, by that value. */
clf_form clf_form_fold(const clf_solver *solver, const clf_form *form);

#endif
