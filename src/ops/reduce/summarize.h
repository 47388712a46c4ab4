/* What the tasks whose jobs give a clf_summary share. */
#ifndef CLF_OPS_REDUCE_SUMMARIZE_H
#define CLF_OPS_REDUCE_SUMMARIZE_H

#include "ops/reduce/summary.h"
#include "runtime/tiles/accumulator.h"

/* Fails unless those are statistics, and a choice of what to skip. */
bool clf_summarize_check(unsigned wanted, clf_skip skip, clf_error **error);

/* The elements that a tile of those steps summarizes. */
typedef size_t clf_element_count(const clf_task *task, clf_range steps);

/* It takes a summarizer's records. */
clf_accumulator *clf_summary_accumulator(clf_question question, clf_element_count *elements,
                                         clf_error **error);

#endif
