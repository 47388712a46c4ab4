/* The pointwise functions of an expression, as OpenCL C. */
#ifndef CLF_OPS_FILTER_FUNCTIONS_H
#define CLF_OPS_FILTER_FUNCTIONS_H

#include <clfleet/expression.h>
#include <stdio.h>

/* A pattern is an expression of vectors. In it $a, $b and $c are the arguments, and $T is their
 * type. $S is the signed integer of that size, and $U an unsigned one whose arithmetic wraps. */
typedef struct {
    const char *name;
    unsigned arguments;
    const char *of_floats, *of_signed, *of_unsigned; /* NULL if it does not take such a type. */
    bool compares;
    bool uses_driver; /* It calls a built-in function or divides, and so takes 16 components at
                         most. */
} clf_function_info;

/* NULL if there is no such function. */
const clf_function_info *clf_function_find(clf_function function);

const char *clf_function_pattern(const clf_function_info *info, clf_type type);

/* A pattern in which $T is the type to convert to. */
const char *clf_cast_pattern(clf_type from, clf_type to);

/* The arguments are the variables v<number>. */
void clf_write_pattern(const char *pattern, clf_type type, const unsigned *numbers, FILE *out);

#endif
