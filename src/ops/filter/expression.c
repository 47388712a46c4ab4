#include "ops/filter/expression.h"

#include "base/type.h"
#include "ops/filter/functions.h"
#include "ops/filter/steps.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(expression, ...) CLF_FAIL(&(expression)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

clf_expression *clf_expression_new(clf_error **error) {
    clf_expression *expression = calloc(1, sizeof *expression);
    return clf_allocated(expression, error) ? expression : NULL;
}

void clf_expression_release(clf_expression *expression) {
    if (!expression)
        return;
    for (unsigned i = 0; i < expression->count; i++)
        clf_chain_release(expression->nodes[i].chain);
    for (unsigned i = 0; i < expression->array_count; i++)
        clf_array_release(expression->arrays[i].array);
    clf_error_release(expression->error);
    free(expression);
}

static bool is_sound(const clf_expression *expression) {
    return expression && !expression->error;
}

static bool has_node(clf_expression *expression, unsigned node) {
    if (is_sound(expression) && node >= expression->count)
        REFUSE(expression, "the expression has no node %u", node);
    return is_sound(expression);
}

/* Returns the node's number, or 0 if the expression has an error. */
static unsigned add_node(clf_expression *expression, clf_expression_node node) {
    if (is_sound(expression) && expression->count == CLF_MAX_NODES)
        CLF_FAIL(&expression->error, CLF_ERROR_UNSUPPORTED, "an expression may have %d nodes",
                 CLF_MAX_NODES);
    if (!is_sound(expression) || !clf_type_check(node.type, &expression->error))
        return 0;
    expression->nodes[expression->count] = node;
    return expression->count++;
}

static void add_array(clf_expression *expression, const clf_array *array, unsigned node,
                      bool is_output) {
    if (expression->array_count == CLF_MAX_EXPRESSION_ARRAYS)
        CLF_FAIL(&expression->error, CLF_ERROR_UNSUPPORTED,
                 "an expression may have %d inputs and outputs", CLF_MAX_EXPRESSION_ARRAYS);
    clf_array *own = is_sound(expression) ? clf_array_share(array, &expression->error) : NULL;
    if (own)
        expression->arrays[expression->array_count++] =
            (clf_expression_array){own, node, is_output};
}

unsigned clf_expression_input(clf_expression *expression, const clf_array *array) {
    if (!is_sound(expression) || !clf_given(array, "array", &expression->error))
        return 0;
    unsigned node =
        add_node(expression, (clf_expression_node){CLF_NODE_INPUT, .type = array->type});
    add_array(expression, array, node, false);
    return node;
}

unsigned clf_expression_constant(clf_expression *expression, clf_type type, const void *value) {
    if (!is_sound(expression) || !clf_given(value, "value", &expression->error))
        return 0;
    clf_expression_node node = {CLF_NODE_CONSTANT, .type = type};
    memcpy(&node.bits, value, clf_type_size(type));
    return add_node(expression, node);
}

unsigned clf_expression_cast(clf_expression *expression, unsigned node, clf_type type) {
    if (!has_node(expression, node) || expression->nodes[node].type == type)
        return node;
    return add_node(expression, (clf_expression_node){CLF_NODE_CAST, type, 1, .arguments = {node}});
}

unsigned clf_expression_apply(clf_expression *expression, clf_function function,
                              const unsigned *nodes) {
    if (!is_sound(expression) || !clf_given(nodes, "nodes", &expression->error))
        return 0;
    const clf_function_info *info = clf_function_find(function);
    if (!info) {
        REFUSE(expression, "%d is not a function", (int)function);
        return 0;
    }
    clf_expression_node node = {CLF_NODE_FUNCTION, .count = info->arguments, .function = function};
    for (unsigned i = 0; i < node.count; i++)
        if (!has_node(expression, node.arguments[i] = nodes[i]))
            return 0;
    clf_type type = expression->nodes[nodes[node.count - 1]].type;
    for (unsigned i = 0; i < node.count; i++) {
        clf_type given = expression->nodes[nodes[i]].type;
        clf_type wanted = function == CLF_FN_WHERE && i == 0 ? CLF_U8 : type;
        if (given != wanted)
            REFUSE(expression, "argument %u of %s is of %s, and needs a cast to %s", i + 1,
                   info->name, clf_type_name(given), clf_type_name(wanted));
    }
    if (!clf_function_pattern(info, type))
        REFUSE(expression, "%s does not take %s", info->name, clf_type_name(type));
    node.type = info->compares ? CLF_U8 : type;
    return add_node(expression, node);
}

unsigned clf_expression_filter(clf_expression *expression, unsigned node, const clf_chain *chain,
                               clf_type type) {
    if (!has_node(expression, node) || !clf_given(chain, "chain", &expression->error))
        return 0;
    if (chain->error)
        clf_error_share(&expression->error, chain->error);
    for (const clf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        if (step->kind->joins_channels || step->kind->needs_level)
            CLF_FAIL(&expression->error, CLF_ERROR_UNSUPPORTED,
                     "a chain in an expression can't have the step %s", step->kind->name);
    unsigned added =
        add_node(expression, (clf_expression_node){CLF_NODE_FILTER, type, 1, .arguments = {node}});
    if (is_sound(expression))
        expression->nodes[added].chain = clf_chain_copy(chain, &expression->error);
    return added;
}

void clf_expression_output(clf_expression *expression, unsigned node, clf_array *array) {
    if (!has_node(expression, node) || !clf_given(array, "array", &expression->error))
        return;
    if (array->type != expression->nodes[node].type)
        REFUSE(expression, "node %u is of %s, and its output of %s", node,
               clf_type_name(expression->nodes[node].type), clf_type_name(array->type));
    add_array(expression, array, node, true);
}
