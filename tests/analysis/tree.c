#include "tree.h"

#include <stdio.h>

static kernel_tree *current;

uint64_t wrapped(data_type type, uint64_t value) {
    if (type.bits == 1)
        return value != 0;
    uint64_t sign = (uint64_t)1 << (type.bits - 1), low = value & (2 * sign - 1);
    return type.is_signed ? (low ^ sign) - sign : low;
}

void start_tree(kernel_tree *tree) {
    memset(tree, 0, offsetof(kernel_tree, nodes));
    tree->variable_count = FIRST_LOCAL_VARIABLE;
    current = tree;
}

node *make(node_kind kind, data_type type, node *a, node *b, node *c) {
    assert_true(current->node_count < MAX_NODES);
    node *made = &current->nodes[current->node_count++];
    *made = (node){.kind = kind, .type = type, .operands = {a, b, c}};
    return made;
}

node *numbered(node_kind kind, data_type type, uint64_t number, node *operand) {
    node *made = make(kind, type, operand, NULL, NULL);
    made->number = number;
    return made;
}

node *statement(node_kind kind, node *a, node *b, node *c) {
    return make(kind, INT, a, b, c);
}

node *name_variable(unsigned index, data_type type, const char *name) {
    assert_true(index < MAX_VARIABLES);
    variable *v = &current->variables[index];
    snprintf(v->name, sizeof v->name, "%s%u", name, index);
    return v->self = numbered(VARIABLE, type, index, NULL);
}

node *constant(data_type type, uint64_t value) {
    return numbered(NUMBER, type, wrapped(type, value), NULL);
}

node *integer(int64_t value) {
    return constant(INT, (uint64_t)value);
}

static bool is_same(data_type a, data_type b) {
    return a.bits == b.bits && a.lanes == b.lanes && a.is_signed == b.is_signed;
}

node *converted(data_type type, node *value) {
    if (is_same(type, value->type))
        return value;
    if (value->type.lanes > 1)
        return make(CONVERT, type, value, NULL, NULL);
    if (type.lanes > 1)
        value = make(CAST, with_lanes(type, 1), value, NULL, NULL);
    else if (value->kind == NUMBER)
        return constant(type, value->number);
    return make(CAST, type, value, NULL, NULL);
}

static data_type promoted(data_type type) {
    return type.bits < 32 ? with_lanes(INT, type.lanes) : type;
}

static data_type common_type(node_kind kind, data_type a, data_type b) {
    if (kind >= MIN && a.bits > 1 && is_same(a, b))
        return a;
    a = promoted(a);
    b = promoted(b);
    if (a.lanes != b.lanes)
        return a.lanes > 1 ? a : b;
    return a.bits > b.bits || (a.bits == b.bits && !a.is_signed) ? a : b;
}

/* What a comparison of that type gives. */
static data_type truth_type(data_type type) {
    return type.lanes > 1 ? with_lanes(SCALAR(type.bits, true), type.lanes) : INT;
}

static data_type result_type(node_kind kind, data_type type) {
    type.is_signed &= kind != ABS && kind != ABS_DIFF;
    return kind >= LESS && kind <= NOT ? truth_type(type) : type;
}

node *unary(node_kind kind, node *a) {
    data_type type = common_type(kind, a->type, a->type);
    return make(kind, result_type(kind, type), converted(type, a), NULL, NULL);
}

node *binary(node_kind kind, node *a, node *b) {
    if (kind == ADVANCE)
        return make(kind, a->type, a, b, NULL);
    if (kind == AND_THEN || kind == OR_ELSE || a->type.is_pointer)
        return make(kind, INT, a, b, NULL);
    data_type type = common_type(kind, a->type, b->type);
    if (kind == MUL24)
        type = with_lanes(SCALAR(32, type.is_signed), type.lanes);
    return make(kind, result_type(kind, type), converted(type, a), converted(type, b), NULL);
}

node *ternary(node_kind kind, node *a, node *b, node *c) {
    if (kind == CHOOSE) {
        data_type type = b->type.is_pointer ? b->type : common_type(kind, b->type, c->type);
        return make(kind, type, a, converted(type, b), converted(type, c));
    }
    data_type type = common_type(kind, a->type, b->type);
    if (kind == MAD24)
        type = with_lanes(SCALAR(32, type.is_signed), type.lanes);
    return make(kind, type, converted(type, a), converted(type, b), converted(type, c));
}

node *multiply_add(node *a, node *b, node *c) {
    return binary(ADD, binary(MULTIPLY, a, b), c);
}

node *element(node *pointer, node *index) {
    return make(LOAD, pointee(pointer->type), pointer, index, NULL);
}

node *assignment(node *target, node *value) {
    return statement(ASSIGN, target, converted(target->type, value), NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level of the tree. */
uint64_t variables_in(const node *first) {
    uint64_t set = 0;
    for (const node *n = first; n; n = n->next) {
        if (n->kind == VARIABLE)
            set |= (uint64_t)1 << n->number;
        for (unsigned i = 0; i < COUNT(n->operands); i++)
            set |= variables_in(n->operands[i]);
    }
    return set;
}
