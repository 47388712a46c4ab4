/* Running the instructions of one block. */
#ifndef CLF_ANALYSIS_BLOCKS_H
#define CLF_ANALYSIS_BLOCKS_H

#include "analysis/interpreter.h"

/* The interpreter's path goes through it, with these values of its phis, and on to where it jumps.
 */
void clf_run_block(clf_interpreter *run, uint32_t block, const clf_value *phis);

#endif
