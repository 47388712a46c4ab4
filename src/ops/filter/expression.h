/* An expression as its caller gave it: checked nodes, each after its arguments. */
#ifndef CLF_OPS_FILTER_EXPRESSION_H
#define CLF_OPS_FILTER_EXPRESSION_H

#include "ops/filter/formula.h"
#include "runtime/data/array.h"

typedef struct {
    clf_array *array; /* The expression's own handle. */
    unsigned node;
    bool is_output;
} clf_expression_array;

struct clf_expression {
    clf_error *error; /* The first error in adding to it. */
    unsigned count, array_count;
    clf_expression_node nodes[CLF_MAX_NODES];
    clf_expression_array arrays[CLF_MAX_EXPRESSION_ARRAYS];
};

#endif
