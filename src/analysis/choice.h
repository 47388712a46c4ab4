/* A value that is one of several, as that of a phi, a select or a minimum is. */
#ifndef CLF_ANALYSIS_CHOICE_H
#define CLF_ANALYSIS_CHOICE_H

#include "analysis/interpreter.h"

/* A value, and what is known where it is the one that is chosen. */
typedef struct {
    const clf_value *value;
    const clf_fact *facts;
} clf_option;

/* What it learns of the result goes to the interpreter's path, which is left in focus. */
clf_value clf_choose(clf_interpreter *run, const clf_option *options, unsigned count,
                     unsigned width);

clf_value clf_choose_by(clf_interpreter *run, const clf_value *flag, const clf_value *if_set,
                        const clf_value *if_clear, unsigned width);

#endif
