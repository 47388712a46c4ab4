/* Division by a constant, which shifts and masks are too. */
#ifndef CLF_ANALYSIS_DIVISION_H
#define CLF_ANALYSIS_DIVISION_H

#include "analysis/interpreter.h"

/* Divides by a positive number, rounding down. Returns false if the numbers are too large. */
bool clf_divide(clf_interpreter *run, const clf_form *dividend, int64_t divisor, clf_form *quotient,
                clf_form *remainder);

/* A form with a remainder that passes from the divisor to 0, as at a border that wraps. It is one
 * of two forms, whichever has its remainder from 0 up to the divisor. */
typedef struct {
    clf_form forms[2], remainders[2];
    int64_t divisor;
} clf_wrapping;

/* Returns false if the form has no such remainder. */
bool clf_find_wrapping(clf_solver *solver, const clf_form *form, clf_wrapping *wrapping);

/* Undoes the divisions that the form puts together again, as `i / w * w + i % w` does. */
void clf_cancel_divisions(const clf_solver *solver, clf_form *form);

/* Undoes those whose quotients follow the unit, as far as it can, so that the unit shows. */
void clf_expose_unit(const clf_solver *solver, clf_form *form);

#endif
