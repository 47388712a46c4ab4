/* A formula is the pointwise nodes that one kernel works out: one result, from a few sources. */
#ifndef CLF_OPS_FILTER_FORMULA_H
#define CLF_OPS_FILTER_FORMULA_H

#include "ops/filter/frame.h"

#include <clfleet/expression.h>
#include <stdio.h>

typedef enum {
    CLF_NODE_INPUT,
    CLF_NODE_FILTER,
    CLF_NODE_CONSTANT,
    CLF_NODE_CAST,
    CLF_NODE_FUNCTION,
} clf_node_kind;

typedef struct {
    clf_node_kind kind;
    clf_type type;
    unsigned count, arguments[3];
    clf_function function;
    uint64_t bits;    /* Of a constant. */
    clf_chain *chain; /* Of a filter. */
} clf_expression_node;

typedef struct {
    const clf_expression_node *nodes;
    /* Numbers of nodes: the sources, and then the others, each after its arguments. The last is the
     * result. */
    unsigned list[CLF_MAX_NODES];
    unsigned source_count, count;
} clf_formula;

/* Lists the nodes that `root` needs, as far back as those that are `stored`. Returns false if those
 * are more than CLF_MAX_SOURCES. */
bool clf_formula_find(clf_formula *formula, const clf_expression_node *nodes, unsigned root,
                      const bool *stored);

/* What a kernel needs for it. */
typedef struct {
    size_t widest; /* The bytes of its largest type. */
    unsigned constant_count;
    bool has_f64, uses_driver;
} clf_formula_needs;

clf_formula_needs clf_formula_measure(const clf_formula *formula);

static inline clf_type clf_formula_type(const clf_formula *formula, unsigned index) {
    return formula->nodes[formula->list[index]].type;
}

/* Writes the function `formula`, of a vector for each source and then the constants. Its numbers
 * are stored in `slots`, from `first_slot` on. */
void clf_formula_write(const clf_formula *formula, uint64_t *slots, size_t first_slot, FILE *out);

#endif
