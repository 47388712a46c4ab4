/* OpenCL C's operators and built-in functions, on one lane. */
#ifndef TESTS_ANALYSIS_OPERATORS_H
#define TESTS_ANALYSIS_OPERATORS_H

#include "tree.h"

/* Holds any value of any type, and the sum of any two. */
__extension__ typedef __int128 wide;

/* The result of a node from ADD to CONVERT_SAT. If the standard leaves it open, this sets
 * `*is_undefined` and returns some value. */
uint64_t calculate(const node *n, const uint64_t operands[3], bool *is_undefined);

/* What an atomic leaves in memory. */
uint64_t atomic_result(const node *n, uint64_t old, uint64_t operand);

#endif
