/* And, or and exclusive or. */
#ifndef CLF_ANALYSIS_BITS_H
#define CLF_ANALYSIS_BITS_H

#include "analysis/interpreter.h"

clf_value clf_bitwise(clf_interpreter *run, const clf_instruction *instruction);

/* A value of one bit as 0 or 1, whatever arithmetic made it. */
clf_value clf_read_bit(clf_interpreter *run, uint32_t value);

#endif
