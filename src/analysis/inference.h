/* Adding to what is known on a path, and finding what several paths agree on. */
#ifndef CLF_ANALYSIS_INFERENCE_H
#define CLF_ANALYSIS_INFERENCE_H

#include "analysis/solver.h"

/* Adds to the facts that the form is at most 0, and some of what follows from that, and focuses on
 * them. Returns false if that can't be so. */
bool clf_learn(clf_solver *solver, const clf_fact **facts, const clf_form *form);

/* Likewise, for bounds that are known to hold. */
void clf_learn_bounds(clf_solver *solver, const clf_fact **facts, const clf_form *form,
                      clf_bounds bounds);

/* Returns facts that hold wherever either list does. They end in the lists' common tail. */
const clf_fact *clf_facts_join(clf_solver *solver, const clf_fact *a, const clf_fact *b);

/* The same inequality, with factors that have no common divisor. */
clf_form clf_inequality_reduce(const clf_form *form);

/* Replaces a quotient's term by the dividend less the remainder. That fails unless the term's
 * factor is a multiple of the divisor. */
bool clf_undo_division(const clf_solver *solver, const clf_form *form, unsigned term,
                       clf_form *undone);

/* Multiplies an inequality by the divisor of one of its terms, and undoes that division. Returns
 * false if the term is no quotient. */
bool clf_inequality_of_dividend(const clf_solver *solver, const clf_form *form, unsigned term,
                                clf_form *result);

#endif
