#include "ops/filter/formula.h"

#include "base/sizes.h"
#include "base/type.h"
#include "ops/filter/functions.h"

#include "functions.cl.h"

bool clf_formula_find(clf_formula *formula, const clf_expression_node *nodes, unsigned root,
                      const bool *stored) {
    bool is_used[CLF_MAX_NODES] = {0};
    is_used[root] = true;
    for (unsigned n = root + 1; n--;)
        for (unsigned i = 0; is_used[n] && (n == root || !stored[n]) && i < nodes[n].count; i++)
            is_used[nodes[n].arguments[i]] = true;
    formula->nodes = nodes;
    formula->count = 0;
    for (unsigned n = 0; n < root; n++)
        if (is_used[n] && stored[n])
            formula->list[formula->count++] = n;
    formula->source_count = formula->count;
    for (unsigned n = 0; n <= root; n++)
        if (is_used[n] && (n == root || !stored[n]))
            formula->list[formula->count++] = n;
    return formula->source_count <= CLF_MAX_SOURCES;
}

clf_formula_needs clf_formula_measure(const clf_formula *formula) {
    clf_formula_needs needs = {0};
    for (unsigned i = 0; i < formula->count; i++) {
        const clf_expression_node *node = &formula->nodes[formula->list[i]];
        needs.widest = clf_max(needs.widest, clf_type_size(node->type));
        needs.has_f64 |= node->type == CLF_F64;
        if (i < formula->source_count)
            continue;
        needs.constant_count += node->kind == CLF_NODE_CONSTANT;
        needs.uses_driver |=
            node->kind == CLF_NODE_FUNCTION && clf_function_find(node->function)->uses_driver;
    }
    return needs;
}

/* Variables are numbered by their place in the list, so that like formulas share a program. */
static void write_operation(const clf_formula *formula, const clf_expression_node *node,
                            const unsigned *variables, FILE *out) {
    unsigned arguments[3] = {0};
    for (unsigned i = 0; i < node->count; i++)
        arguments[i] = variables[node->arguments[i]];
    clf_type from = formula->nodes[node->arguments[node->count - 1]].type;
    if (node->kind == CLF_NODE_CAST)
        clf_write_pattern(clf_cast_pattern(from, node->type), node->type, arguments, out);
    else
        clf_write_pattern(clf_function_pattern(clf_function_find(node->function), from), from,
                          arguments, out);
}

void clf_formula_write(const clf_formula *formula, uint64_t *slots, size_t first_slot, FILE *out) {
    unsigned variables[CLF_MAX_NODES] = {0};
    for (unsigned i = 0; i < formula->count; i++)
        variables[formula->list[i]] = i;
    fprintf(out, "%sINLINE WIDE(OUT) formula(", functions_source);
    for (unsigned i = 0; i < formula->source_count; i++)
        fprintf(out, "WIDE(%s) v%u, ", clf_type_in_kernels(clf_formula_type(formula, i)), i);
    fputs("NUMBERS char *constants) {\n", out);
    size_t slot = first_slot;
    for (unsigned i = formula->source_count; i < formula->count; i++) {
        const clf_expression_node *node = &formula->nodes[formula->list[i]];
        const char *type = clf_type_in_kernels(node->type);
        fprintf(out, "const WIDE(%s) v%u = ", type, i);
        if (node->kind == CLF_NODE_CONSTANT) {
            fprintf(out, "FN_NUMBER(%s, %zu)", type, slot);
            slots[slot++] = node->bits;
        } else {
            write_operation(formula, node, variables, out);
        }
        fputs(";\n", out);
    }
    fprintf(out, "return v%u;\n}\n", formula->count - 1);
}
