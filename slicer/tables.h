/* Loads from memory that never changes once it is filled: constant tables, structs that are passed
 * by value, and private variables that are filled from those or from constants. */
#ifndef SLICER_TABLES_H
#define SLICER_TABLES_H

#include "values.h"

/* Returns what the lane `index` of a load gives, or CLF_NO_VALUE if it is not such a load. */
value_id look_up_table(llvm_value load, unsigned index);

#endif
