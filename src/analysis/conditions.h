/* Comparisons, and what a path learns from a flag that it tests. */
#ifndef CLF_ANALYSIS_CONDITIONS_H
#define CLF_ANALYSIS_CONDITIONS_H

#include "analysis/interpreter.h"

/* The bit that is set if `form <= 0`. The form must be a number, and not just modulo 2^width. */
clf_value clf_test(clf_interpreter *run, const clf_form *form);

/* Any of the slice's comparisons. */
clf_value clf_compare_values(clf_interpreter *run, const clf_instruction *instruction);

/* Logic on values that are 0 or 1. */
clf_value clf_flag_not(clf_interpreter *run, const clf_value *flag);
clf_value clf_flag_and(clf_interpreter *run, const clf_value *a, const clf_value *b);
clf_value clf_flag_or(clf_interpreter *run, const clf_value *a, const clf_value *b);

/* Narrows a path to the work-items for which the flag is not 0, or is 0. Returns false if there are
 * none. The solver's focus is left anywhere. */
bool clf_assume(clf_interpreter *run, clf_path *path, const clf_value *flag, bool is_set);

#endif
