/* An expression is a graph of filters and pointwise functions, with several inputs and outputs. It
 * runs as one job, a tile at a time, so each array crosses a device's link once. A node that others
 * share is worked out once, and neighbouring functions become one kernel. The results are those of
 * one job for each node.
 *
 * The outputs have one shape. An input with fewer axes, or with axes of length 1, is repeated to
 * that shape as in NumPy's broadcasting, and can't be a stream.
 *
 * The functions that add a node return its number. The first error sticks to the expression, and
 * comes from clf_expression_launch. Adding is not thread-safe against other calls on the same
 * expression, and does not change launches that have been made. */
#ifndef CLFLEET_EXPRESSION_H
#define CLFLEET_EXPRESSION_H

#include <clfleet/chain.h>
#include <clfleet/reductions.h>

#define CLF_MAX_NODES 256

/* Inputs and outputs together. */
#define CLF_MAX_EXPRESSION_ARRAYS 32

typedef struct clf_expression clf_expression;

/* Each means what NumPy's function of that name does. The arguments have one type, which is also
 * the result's. Integers wrap round, and an integer that is divided by 0 gives 0. */
typedef enum {
    /* Of two numbers. In a minimum or a maximum, a NaN wins. */
    CLF_FN_ADD = 0,
    CLF_FN_SUBTRACT = 1,
    CLF_FN_MULTIPLY = 2,
    CLF_FN_MINIMUM = 3,
    CLF_FN_MAXIMUM = 4,

    /* Of two numbers. The result is a u8 of 1 or 0. */
    CLF_FN_EQUAL = 5,
    CLF_FN_NOT_EQUAL = 6,
    CLF_FN_LESS = 7,
    CLF_FN_LESS_EQUAL = 8,

    /* Of two integers. */
    CLF_FN_FLOOR_DIVIDE = 9,
    CLF_FN_REMAINDER = 10,
    CLF_FN_BITWISE_AND = 11,
    CLF_FN_BITWISE_OR = 12,
    CLF_FN_BITWISE_XOR = 13,
    CLF_FN_LEFT_SHIFT = 14,
    CLF_FN_RIGHT_SHIFT = 15,

    /* Of two floats. */
    CLF_FN_DIVIDE = 16,
    CLF_FN_POWER = 17,
    CLF_FN_ARCTAN2 = 18,
    CLF_FN_HYPOT = 19,
    CLF_FN_COPYSIGN = 20,

    /* Of a u8 and two numbers: the first number where the u8 is not 0, and otherwise the second. */
    CLF_FN_WHERE = 21,

    /* Of one number. */
    CLF_FN_NEGATIVE = 22,
    CLF_FN_ABSOLUTE = 23,

    /* Of one float. Those after the square root, like powers, angles and lengths above, have the
     * driver's own errors in their last digits. */
    CLF_FN_FLOOR = 24,
    CLF_FN_CEIL = 25,
    CLF_FN_TRUNC = 26,
    CLF_FN_RINT = 27,
    CLF_FN_SQRT = 28,
    CLF_FN_EXP = 29,
    CLF_FN_EXP2 = 30,
    CLF_FN_EXPM1 = 31,
    CLF_FN_LOG = 32,
    CLF_FN_LOG2 = 33,
    CLF_FN_LOG10 = 34,
    CLF_FN_LOG1P = 35,
    CLF_FN_SIN = 36,
    CLF_FN_COS = 37,
    CLF_FN_TAN = 38,
    CLF_FN_ARCSIN = 39,
    CLF_FN_ARCCOS = 40,
    CLF_FN_ARCTAN = 41,
    CLF_FN_TANH = 42,
} clf_function;

CLF_API clf_expression *clf_expression_new(clf_error **error);

CLF_API unsigned clf_expression_input(clf_expression *expression, const clf_array *array);

/* `value` is one element of `type`, and is copied. Programs are not built again for a new one. */
CLF_API unsigned clf_expression_constant(clf_expression *expression, clf_type type,
                                         const void *value);

/* As NumPy's astype: a float loses its fraction, and integers wrap round. */
CLF_API unsigned clf_expression_cast(clf_expression *expression, unsigned node, clf_type type);

/* `nodes` has one for each of the function's arguments. */
CLF_API unsigned clf_expression_apply(clf_expression *expression, clf_function function,
                                      const unsigned *nodes);

/* What the chain, which is copied, would write to an array of `type`. It can't have a gray or an
 * Otsu step. The limits on filtered axes hold for all the expression's chains together, and where
 * chains filter different axes, their sums may be grouped otherwise than in jobs of their own. */
CLF_API unsigned clf_expression_filter(clf_expression *expression, unsigned node,
                                       const clf_chain *chain, clf_type type);

/* `array` has the node's type, and overlaps no other of the expression's. */
CLF_API void clf_expression_output(clf_expression *expression, unsigned node, clf_array *array);

CLF_API clf_launch *clf_expression_launch(const clf_expression *expression, clf_error **error);

/* As clf_summarize, of a node's values, which are never stored. They have the shape to which the
 * node's inputs broadcast, and the expression has no output. `wanted` can't have an index, nor a
 * sum, mean or deviation of floats, since those depend on the order of the elements. */
CLF_API clf_launch *clf_expression_summarize(const clf_expression *expression, unsigned node,
                                             unsigned wanted, clf_skip skip, clf_error **error);

CLF_API void clf_expression_release(clf_expression *expression);

#endif
