/* The slice's operations on integers. */
#ifndef CLF_ANALYSIS_ARITHMETIC_H
#define CLF_ANALYSIS_ARITHMETIC_H

#include "analysis/interpreter.h"

/* a + factor * b. */
clf_form clf_add(clf_interpreter *run, const clf_form *a, int64_t factor, const clf_form *b,
                 unsigned width);

/* Each of these takes the instructions of its name. */
clf_form clf_multiply(clf_interpreter *run, const clf_instruction *instruction);
clf_form clf_divide_values(clf_interpreter *run, const clf_instruction *instruction);
clf_form clf_shift_value(clf_interpreter *run, const clf_instruction *instruction);
clf_form clf_extremum(clf_interpreter *run, const clf_instruction *instruction);
clf_value clf_convert(clf_interpreter *run, const clf_instruction *instruction);

#endif
