/* A kernel's tree as source. */
#include "tree.h"

#include <inttypes.h>
#include <stdio.h>

/* $0 to $3 are operands, and #0 to #3 operands that are blocks. $t is the node's type, $l its lanes
 * and $n its number. $d declares the variable that is operand 0. */
static const char *const templates[NODE_KINDS] = {
    [TABLE_ENTRY] = "table[$0]",
    [GLOBAL_ID] = "get_global_id($n)",
    [GLOBAL_SIZE] = "get_global_size($n)",
    [GLOBAL_OFFSET] = "get_global_offset($n)",
    [LOCAL_ID] = "get_local_id($n)",
    [LOCAL_SIZE] = "get_local_size($n)",
    [GROUP_ID] = "get_group_id($n)",
    [NUM_GROUPS] = "get_num_groups($n)",
    [CAST] = "(($t)$0)",
    [PAIR] = "(($t)($0, $1))",
    [QUAD] = "(($t)($0, $1, $2, $3))",
    [LANE] = "$0.s$n",
    [AND_THEN] = "($0 && $1)",
    [OR_ELSE] = "($0 || $1)",
    [CHOOSE] = "($0 ? $1 : $2)",
    [IS_GIVEN] = "($0 != 0)",
    [ADVANCE] = "($0 + $1)",
    [LOAD] = "$0[$1]",
    [VLOAD] = "vload$l($1, $0)",
    [ADD] = "($0 + $1)",
    [SUBTRACT] = "($0 - $1)",
    [MULTIPLY] = "($0 * $1)",
    [DIVIDE] = "($0 / $1)",
    [REMAINDER] = "($0 % $1)",
    [SHIFT_LEFT] = "($0 << $1)",
    [SHIFT_RIGHT] = "($0 >> $1)",
    [AND] = "($0 & $1)",
    [OR] = "($0 | $1)",
    [XOR] = "($0 ^ $1)",
    [LESS] = "($0 < $1)",
    [AT_MOST] = "($0 <= $1)",
    [GREATER] = "($0 > $1)",
    [AT_LEAST] = "($0 >= $1)",
    [EQUAL] = "($0 == $1)",
    [UNEQUAL] = "($0 != $1)",
    [NOT] = "(!$0)",
    [MIN] = "min($0, $1)",
    [MAX] = "max($0, $1)",
    [CLAMP] = "clamp($0, $1, $2)",
    [ABS] = "abs($0)",
    [SELECT] = "select($0, $1, $2)",
    [MUL24] = "mul24($0, $1)",
    [MAD24] = "mad24($0, $1, $2)",
    [ADD_SAT] = "add_sat($0, $1)",
    [SUB_SAT] = "sub_sat($0, $1)",
    [HADD] = "hadd($0, $1)",
    [ABS_DIFF] = "abs_diff($0, $1)",
    [CONVERT] = "convert_$t($0)",
    [CONVERT_SAT] = "convert_$t_sat($0)",
    [ATOMIC_ADD] = "atomic_add($0, $1)",
    [ATOMIC_SUB] = "atomic_sub($0, $1)",
    [ATOMIC_MIN] = "atomic_min($0, $1)",
    [ATOMIC_MAX] = "atomic_max($0, $1)",
    [ATOMIC_AND] = "atomic_and($0, $1)",
    [ATOMIC_OR] = "atomic_or($0, $1)",
    [ATOMIC_XOR] = "atomic_xor($0, $1)",
    [ATOMIC_XCHG] = "atomic_xchg($0, $1)",
    [ATOMIC_INC] = "atomic_inc($0)",
    [ATOMIC_DEC] = "atomic_dec($0)",
    [DECLARE] = "$d = $1",
    [ASSIGN] = "$0 = $1",
    [STORE] = "$0[$1] = $2",
    [VSTORE] = "vstore$l($2, $1, $0)",
    [BREAK] = "break",
    [CONTINUE] = "continue",
    [RETURN] = "return $0",
    [IF] = "if ($0) #1",
    [FOR] = "for (; $0; $2) #1",
    [WHILE] = "while ($0) #1",
    [DO] = "do #1 while ($0);",
    [SWITCH] = "switch ($0) #1",
    [CASE] = "case $n: #0",
    [DEFAULT] = "default: #0",
};

typedef struct {
    const kernel_tree *tree;
    FILE *file;
    int indent;
} printer;

static void print_type(const printer *p, data_type type) {
    static const char *const names[] = {"bool", "char", "short", [4] = "int", [8] = "long"};
    fprintf(p->file, "%s%s%s", type.is_pointer ? "global " : "",
            type.is_signed || type.bits == 1 ? "" : "u", names[type.bits / 8]);
    if (type.lanes > 1)
        fprintf(p->file, "%u", type.lanes);
    fputs(type.is_pointer ? " *" : "", p->file);
}

static void print_number(const printer *p, const node *n) {
    int64_t value = (int64_t)n->number;
    bool is_small = value > INT32_MIN && value <= INT32_MAX;
    if (!is_small || n->type.bits != 32) {
        fputc('(', p->file);
        print_type(p, n->type);
        fputc(')', p->file);
    }
    if (is_small)
        fprintf(p->file, "%" PRId64 "%s", value,
                n->type.bits == 32 && !n->type.is_signed ? "u" : "");
    else
        fprintf(p->file, "0x%" PRIx64, n->number);
}

static void print_declaration(const printer *p, const variable *v) {
    fputs(v->is_const ? "const " : "", p->file);
    print_type(p, v->self->type);
    fprintf(p->file, "%s%s", v->self->type.is_pointer ? "" : " ", v->name);
}

static void print_list(const printer *p, uint64_t variables, bool with_types) {
    const char *separator = "";
    fputc('(', p->file);
    for (unsigned i = 0; i < MAX_VARIABLES; i++) {
        if (!(variables >> i & 1))
            continue;
        fputs(separator, p->file);
        separator = ", ";
        if (with_types)
            print_declaration(p, &p->tree->variables[i]);
        else
            fputs(p->tree->variables[i].name, p->file);
    }
    fputc(')', p->file);
}

static void print_call(const printer *p, const node *n, bool with_types) {
    fprintf(p->file, "helper%td", n - p->tree->nodes);
    print_list(p, n->number, with_types);
}

/* NOLINTBEGIN(misc-no-recursion): once for each level of the tree. */
static void print_node(printer *p, const node *n);

static void print_block(printer *p, const node *first) {
    fputs("{\n", p->file);
    p->indent += 4;
    for (const node *n = first; n; n = n->next) {
        fprintf(p->file, "%*s", p->indent, "");
        print_node(p, n);
        fputs(n->kind < IF ? ";\n" : "\n", p->file);
    }
    p->indent -= 4;
    fprintf(p->file, "%*s}", p->indent, "");
}

static void print_field(printer *p, const node *n, char field) {
    if (field == 't')
        print_type(p, n->type);
    else if (field == 'l')
        fprintf(p->file, "%u", n->type.lanes);
    else if (field == 'n')
        fprintf(p->file, "%" PRId64, (int64_t)n->number);
    else if (field == 'd')
        print_declaration(p, &p->tree->variables[n->operands[0]->number]);
    else if (n->operands[field - '0'])
        print_node(p, n->operands[field - '0']);
}

static void print_node(printer *p, const node *n) {
    if (n->kind == NUMBER)
        print_number(p, n);
    if (n->kind == VARIABLE)
        fputs(p->tree->variables[n->number].name, p->file);
    if (n->kind == CALL)
        print_call(p, n, false);
    for (const char *c = templates[n->kind]; c && *c; c++) {
        if (*c == '$')
            print_field(p, n, *++c);
        else if (*c == '#')
            print_block(p, n->operands[*++c - '0']);
        else
            fputc(*c, p->file);
    }
    if (n->kind == IF && n->operands[2]) {
        fputs(" else ", p->file);
        print_block(p, n->operands[2]);
    }
}
/* NOLINTEND(misc-no-recursion) */

char *print_kernel(const kernel_tree *tree) {
    char *text = NULL;
    size_t size = 0;
    printer p = {.tree = tree, .file = open_memstream(&text, &size)};
    assert_non_null(p.file);
    fputs("constant int table[] = {", p.file);
    for (unsigned i = 0; i < TABLE_SIZE; i++)
        fprintf(p.file, "%d%s", tree->table[i], i + 1 < TABLE_SIZE ? ", " : "};\n");
    /* A call is made after its body, so each helper comes before those that call it. */
    for (const node *n = tree->nodes; n < tree->nodes + tree->node_count; n++) {
        if (n->kind != CALL)
            continue;
        print_type(&p, n->type);
        fputc(' ', p.file);
        print_call(&p, n, true);
        fputc(' ', p.file);
        print_block(&p, n->operands[0]);
        fputc('\n', p.file);
    }
    fputs("kernel void k", p.file);
    print_list(&p, ((uint64_t)1 << (FIRST_ARRAY + tree->array_count)) - 1, true);
    fputc(' ', p.file);
    print_block(&p, tree->body);
    fputc('\n', p.file);
    assert_int_equal(fclose(p.file), 0);
    return text;
}
