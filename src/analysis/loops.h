/* Running a slice's blocks in order, and each loop until its rounds are all accounted for. */
#ifndef CLF_ANALYSIS_LOOPS_H
#define CLF_ANALYSIS_LOOPS_H

#include "analysis/interpreter.h"

/* The interpreter must have its slice, its zone and its ids. */
void clf_run_slice(clf_interpreter *run);

#endif
