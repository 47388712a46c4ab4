/* Reading a value as a number, which is where wrap-around has to be ruled out. */
#ifndef CLF_ANALYSIS_NUMBERS_H
#define CLF_ANALYSIS_NUMBERS_H

#include "analysis/interpreter.h"

/* A form for any number within the bounds, or for any of that width if they are as wide. */
clf_form clf_some_number(clf_interpreter *run, clf_bounds bounds, unsigned width, bool is_opaque);
clf_form clf_any_number(clf_interpreter *run, unsigned width);

/* Whether the form has one value here. */
bool clf_is_constant(const clf_interpreter *run, const clf_form *form, int64_t *number);

/* Sets `number` to a form that equals the integer itself, and not just modulo 2^width. Returns
 * false if the form may wrap around. */
bool clf_fit_type(clf_interpreter *run, const clf_form *form, unsigned width, bool is_signed,
                  clf_form *number);

/* Likewise for a value, with an opaque symbol if it may wrap. This fails only for an unsigned
 * integer of 64 bits. */
bool clf_read_number(clf_interpreter *run, uint32_t value, bool is_signed, clf_form *number);

/* Notes the units at which the zone could be divided so as to decide whether `form <= 0`. */
void clf_suggest_seams(clf_interpreter *run, const clf_form *form);

#endif
