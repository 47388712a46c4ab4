/* Instructions that only make a value from others. */
#ifndef SLICER_ARITHMETIC_H
#define SLICER_ARITHMETIC_H

#include "values.h"

/* Returns one lane of the result, or CLF_NO_VALUE if slices have no such instruction. The result
 * and the operands all have lanes. */
value_id compute_lane(llvm_value instruction, unsigned index);

#endif
