/* An expression as a launch. Its filters become stages as chains do, and the pointwise nodes
 * between them become formulas. */
#include "base/type.h"
#include "ops/filter/builder.h"
#include "ops/filter/expression.h"
#include "ops/filter/probe.h"
#include "ops/reduce/summarize.h"
#include "runtime/launch.h"

#include <string.h>

#define NO_NODE CLF_MAX_NODES

typedef struct {
    const clf_expression *expression;
    unsigned summarized; /* The node whose statistics take the place of outputs, or NO_NODE. */
    clf_array shape;     /* The first output, or else the shape to which the inputs broadcast. */
    unsigned uses[CLF_MAX_NODES]; /* As an argument or an output. It is 0 if none needs the node. */
    bool is_stored[CLF_MAX_NODES]; /* It is a value, and is not worked out within a formula. */
    unsigned operand_count;
    clf_operand operands[CLF_MAX_EXPRESSION_ARRAYS];
    unsigned operand_nodes[CLF_MAX_EXPRESSION_ARRAYS];
} lowering;

static bool is_pointwise(const clf_expression_node *node) {
    return node->kind != CLF_NODE_INPUT && node->kind != CLF_NODE_FILTER;
}

static void count_uses(lowering *l) {
    const clf_expression *expression = l->expression;
    if (l->summarized != NO_NODE)
        l->uses[l->summarized] = l->is_stored[l->summarized] = true;
    for (unsigned i = 0; i < expression->array_count; i++) {
        const clf_expression_array *array = &expression->arrays[i];
        l->uses[array->node] += array->is_output;
        l->is_stored[array->node] = true;
    }
    for (unsigned n = expression->count; n--;) {
        const clf_expression_node *node = &expression->nodes[n];
        for (unsigned i = 0; l->uses[n] && i < node->count; i++) {
            l->uses[node->arguments[i]]++;
            l->is_stored[node->arguments[i]] |= node->kind == CLF_NODE_FILTER;
        }
        l->is_stored[n] |= !is_pointwise(node);
    }
}

/* Stores each node that two formulas would otherwise both work out. A constant is no work. */
static void store_shared(lowering *l) {
    const clf_expression *expression = l->expression;
    unsigned owners[CLF_MAX_NODES];
    for (unsigned n = 0; n < CLF_MAX_NODES; n++)
        owners[n] = NO_NODE;
    for (unsigned n = expression->count; n--;) {
        const clf_expression_node *node = &expression->nodes[n];
        unsigned owner = l->is_stored[n] ? n : owners[n];
        for (unsigned i = 0; l->uses[n] && i < node->count; i++) {
            unsigned argument = node->arguments[i];
            l->is_stored[argument] |= owners[argument] != NO_NODE && owners[argument] != owner &&
                                      expression->nodes[argument].kind != CLF_NODE_CONSTANT;
            owners[argument] = owner;
        }
    }
}

/* Stores the arguments of the first node that has too many sources. Returns false if none has. */
static bool split_formula(lowering *l) {
    const clf_expression_node *nodes = l->expression->nodes;
    clf_formula formula;
    for (unsigned n = 0; n < l->expression->count; n++) {
        if (!l->uses[n] || clf_formula_find(&formula, nodes, n, l->is_stored))
            continue;
        for (unsigned i = 0; i < nodes[n].count; i++)
            l->is_stored[nodes[n].arguments[i]] |=
                nodes[nodes[n].arguments[i]].kind != CLF_NODE_CONSTANT;
        return true;
    }
    return false;
}

/* Whether the filter only picks among bytes, so that its result needs no conversion. */
static bool picks_bytes(const clf_expression_node *nodes, unsigned n) {
    const clf_chain *chain = nodes[n].chain;
    bool picks = nodes[n].type == CLF_U8 && nodes[nodes[n].arguments[0]].type == CLF_U8;
    for (const clf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        picks &= step->kind->only_compares && !step->weights;
    return picks;
}

/* Finds a formula that the kernel of the filter `n` can end with: one of that filter alone, which
 * nothing else needs. A kernel for bytes has vectors that are too long for any wider type. */
static bool find_tail(const lowering *l, unsigned n, clf_formula *tail) {
    const clf_expression_node *nodes = l->expression->nodes;
    bool is_float = clf_type_is_float(nodes[n].type), may_have = is_float || picks_bytes(nodes, n);
    for (unsigned root = n + 1; may_have && root < l->expression->count; root++) {
        if (!l->uses[root] || !l->is_stored[root] || !is_pointwise(&nodes[root]) ||
            !clf_formula_find(tail, nodes, root, l->is_stored) || tail->source_count != 1 ||
            tail->list[0] != n)
            continue;
        unsigned uses = 0;
        for (unsigned i = 1; i < tail->count; i++)
            for (unsigned a = 0; a < nodes[tail->list[i]].count; a++)
                uses += nodes[tail->list[i]].arguments[a] == n;
        clf_formula_needs needs = clf_formula_measure(tail);
        return uses == l->uses[n] && !needs.uses_driver && (is_float || needs.widest == 1);
    }
    return false;
}

/* Makes a value that has the same elements, and that is neither an operand nor broadcast. */
static bool add_copy(clf_stage_builder *b, unsigned source) {
    const clf_expression_node node = {CLF_NODE_INPUT, .type = b->stages->values[source].type};
    return clf_add_formula(b, &(clf_formula){&node, {0}, 1, 1}, &source);
}

/* `values` has that of each node that has been made, and otherwise CLF_NO_BUFFER. */
static bool add_node(const lowering *l, clf_stage_builder *b, unsigned n, unsigned *values) {
    const clf_expression_node *node = &l->expression->nodes[n];
    clf_formula formula;
    unsigned made = n;
    if (node->kind == CLF_NODE_FILTER) {
        b->value = values[node->arguments[0]];
        bool has_tail = find_tail(l, n, &formula);
        made = has_tail ? formula.list[formula.count - 1] : n;
        if ((b->stages->values[b->value].outer && !add_copy(b, b->value)) ||
            !clf_add_chain(b, node->chain, node->chain->count, node->type,
                           has_tail ? &formula : NULL))
            return false;
    } else {
        unsigned sources[CLF_MAX_SOURCES];
        clf_formula_find(&formula, l->expression->nodes, n, l->is_stored);
        for (unsigned i = 0; i < formula.source_count; i++)
            sources[i] = values[formula.list[i]];
        if (!clf_add_formula(b, &formula, sources))
            return false;
    }
    values[made] = b->value;
    return true;
}

/* A stage writes straight to a buffer only if nothing else needs its value. */
static bool send_to(const lowering *l, clf_stage_builder *b, unsigned n, const unsigned *values,
                    unsigned buffer) {
    b->value = values[n];
    if ((l->uses[n] > 1 || b->stages->values[b->value].is_input) && !add_copy(b, b->value))
        return false;
    b->stages->values[b->value].buffer = buffer;
    return true;
}

static bool add_stages(clf_stage_builder *b, const void *user) {
    const lowering *l = user;
    unsigned values[CLF_MAX_NODES];
    memset(values, UCHAR_MAX, sizeof values);
    for (unsigned i = 0; i < l->operand_count && l->operands[i].access == CLF_READ; i++)
        values[l->operand_nodes[i]] = i;
    for (unsigned n = 0; n < l->expression->count; n++)
        if (l->uses[n] && l->is_stored[n] && values[n] == CLF_NO_BUFFER &&
            !add_node(l, b, n, values))
            return false;
    for (unsigned i = 0; i < l->operand_count; i++)
        if (l->operands[i].access != CLF_READ && !send_to(l, b, l->operand_nodes[i], values, i))
            return false;
    return l->summarized == NO_NODE || send_to(l, b, l->summarized, values, CLF_FILTER_RESULT);
}

static bool check_array(const clf_expression_array *given, const clf_array *shape, unsigned index,
                        clf_error **error) {
    const clf_array *array = given->array;
    bool is_same = array->axes == shape->axes, fits = array->axes <= shape->axes;
    for (unsigned back = 1; fits && back <= array->axes; back++) {
        size_t own = array->shape[array->axes - back], wanted = shape->shape[shape->axes - back];
        is_same &= own == wanted;
        fits = own == wanted || own == 1;
    }
    if (given->is_output && !is_same)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the expression's outputs differ in shape");
    else if (!fits)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT,
                 "the input at node %u can't be broadcast to the result's shape", index);
    else if (clf_storage_is_stream(array->storage) &&
             clf_array_elements_from(array, 0) != clf_array_elements_from(shape, 0))
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "the input at node %u is a stream, and can't be broadcast", index);
    else
        return true;
    return false;
}

/* Where two inputs' lengths differ and neither is 1, check_array refuses one of them. */
static void broadcast_inputs(lowering *l) {
    const clf_expression *expression = l->expression;
    const clf_expression_array *end = expression->arrays + expression->array_count;
    clf_array *shape = &l->shape;
    for (const clf_expression_array *given = expression->arrays; given < end; given++)
        if (l->uses[given->node] && given->array->axes > shape->axes)
            *shape = *given->array;
    for (const clf_expression_array *given = expression->arrays; given < end; given++)
        for (unsigned back = 1; l->uses[given->node] && back <= given->array->axes; back++)
            if (shape->shape[shape->axes - back] == 1)
                shape->shape[shape->axes - back] = given->array->shape[given->array->axes - back];
}

static bool find_shape(lowering *l, clf_error **error) {
    const clf_expression *expression = l->expression;
    for (unsigned i = expression->array_count; i--;)
        if (expression->arrays[i].is_output)
            l->shape = *expression->arrays[i].array;
    if (l->summarized != NO_NODE && l->shape.axes) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "an expression that is summarized can't have outputs");
        return false;
    }
    if (l->summarized != NO_NODE)
        broadcast_inputs(l);
    if (!l->shape.axes)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "%s",
                 l->summarized == NO_NODE ? "the expression has no output"
                                          : "the node to summarize depends on no input");
    return l->shape.axes > 0;
}

/* The inputs that are needed come first. */
static bool list_operands(lowering *l, clf_error **error) {
    const clf_expression *expression = l->expression;
    for (unsigned i = 0; i < 2 * expression->array_count; i++) {
        const clf_expression_array *given = &expression->arrays[i % expression->array_count];
        if (given->is_output != (i >= expression->array_count) || !l->uses[given->node])
            continue;
        if (!check_array(given, &l->shape, given->node, error))
            return false;
        l->operand_nodes[l->operand_count] = given->node;
        l->operands[l->operand_count++] =
            (clf_operand){given->is_output ? "output" : "input", *given->array,
                          .access = given->is_output ? CLF_WRITE : CLF_READ};
    }
    return true;
}

static bool find_geometry(const lowering *l, clf_geometry *geometry, clf_error **error) {
    clf_windows windows = {0};
    for (unsigned n = 0; n < l->expression->count; n++) {
        const clf_chain *chain = l->expression->nodes[n].chain;
        if (chain && l->uses[n] && !clf_windows_add(&windows, chain, &l->shape, error))
            return false;
    }
    return clf_geometry_find(&windows, &l->shape, geometry, error);
}

static bool check_sound(const clf_expression *expression, clf_error **error) {
    if (!clf_given(expression, "expression", error))
        return false;
    if (expression->error)
        clf_error_share(error, expression->error);
    return !expression->error;
}

static bool lower(lowering *l, clf_recipe *recipe, clf_error **error) {
    count_uses(l);
    do
        store_shared(l);
    while (split_formula(l));
    if (!find_shape(l, error) || !list_operands(l, error))
        return false;
    *recipe = (clf_recipe){.shape = &l->shape, l->operand_count, l->operands, add_stages, l};
    return find_geometry(l, &recipe->geometry, error);
}

clf_launch *clf_expression_launch(const clf_expression *expression, clf_error **error) {
    lowering l = {expression, .summarized = NO_NODE};
    clf_recipe recipe;
    if (!check_sound(expression, error) || !lower(&l, &recipe, error))
        return NULL;
    clf_task *task = clf_filter_task_new(&recipe, error);
    return task ? clf_launch_from_task(task, error) : NULL;
}

/* Tiles and blocks cut the elements anywhere, so their order must not matter. */
static bool check_summary(const clf_expression *expression, unsigned node, unsigned wanted,
                          clf_error **error) {
    if (node >= expression->count)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the expression has no node %u", node);
    else if (wanted & (CLF_STAT_ARGMIN | CLF_STAT_ARGMAX) ||
             (wanted & CLF_SUMS && clf_type_is_float(expression->nodes[node].type)))
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED,
                 "an index, or a sum, mean or deviation of floats, needs the node as an output, "
                 "and then clf_summarize");
    else
        return true;
    return false;
}

clf_launch *clf_expression_summarize(const clf_expression *expression, unsigned node,
                                     unsigned wanted, clf_skip skip, clf_error **error) {
    lowering l = {expression, .summarized = node};
    clf_recipe recipe;
    if (!check_sound(expression, error) || !clf_summarize_check(wanted, skip, error) ||
        !check_summary(expression, node, wanted, error) || !lower(&l, &recipe, error))
        return NULL;
    clf_task *task = clf_probe_summarize(&recipe, wanted, skip, error);
    return task ? clf_launch_from_task(task, error) : NULL;
}
