/* Recording what a load, a store or an atomic touches. */
#ifndef CLF_ANALYSIS_ACCESSES_H
#define CLF_ANALYSIS_ACCESSES_H

#include "analysis/interpreter.h"

void clf_record_access(clf_interpreter *run, const clf_instruction *instruction);

/* Records some of the stores behind the interpreter's path as sure, if that is exact. */
void clf_record_sure_stores(clf_interpreter *run, uint64_t stores);

#endif
