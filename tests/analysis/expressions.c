/* Random expressions. */
#include "generator.h"

data_type random_type(generator *g) {
    unsigned bits = ONE_OF(g, 8, 16, 32, 32, 32, 64);
    return SCALAR(bits, chance(g, 50));
}

uint64_t edge_number(uint64_t *seed) {
    static const uint64_t edges[] = {0,        0,        1U << 7,  1U << 8,    1U << 15,
                                     1U << 16, 1U << 23, 1U << 31, 1ULL << 32, 1ULL << 63};
    uint64_t edge = PICK_FROM(seed, edges);
    return edge + 2 - pick(seed, 0, pick(seed, 0, 1) ? 4 : 40);
}

node *random_array(generator *g, bool is_written) {
    kernel_tree *tree = g->tree;
    unsigned index = tree->array_count;
    if (index == MAX_ARRAYS || (index && chance(g, 12))) {
        index = (unsigned)between(g, 0, index - 1);
    } else {
        name_variable(FIRST_ARRAY + index, pointer_to(random_type(g)), "a");
        tree->array_count++;
    }
    tree->is_written[index] |= is_written;
    return parameter(g, FIRST_ARRAY + index);
}

node *work_item(generator *g, node_kind function, unsigned axis) {
    g->tree->sees_groups |= function >= LOCAL_ID;
    return numbered(function, ULONG, axis, NULL);
}

static unsigned random_axis(generator *g) {
    return (unsigned)between(g, 0, g->tree->dimensions - 1);
}

static node *small(generator *g, int64_t low, int64_t high) {
    return integer(between(g, low, high));
}

node *random_id(generator *g) {
    return chance(g, 30) ? g->scope.own : g->ids[random_axis(g)];
}

node *random_count(generator *g) {
    return chance(g, 30) ? parameter(g, SMALL) : small(g, 1, chance(g, 80) ? 5 : 17);
}

static node *random_shift(generator *g) {
    if (chance(g, 70))
        return small(g, -3, 3);
    return numbered(LANE, INT, (uint64_t)between(g, 0, 1), parameter(g, SHIFTS));
}

node *loaded_index(generator *g) {
    node *array = random_array(g, false);
    g->tree->holds_indices[array->number - FIRST_ARRAY] = true;
    return element(array, g->scope.own);
}

node *random_leaf(generator *g) {
    const scope *s = &g->scope;
    if (s->variable_count && chance(g, 50))
        return s->variables[between(g, 0, s->variable_count - 1)];
    int64_t choice = between(g, 0, 19);
    if (choice == 0)
        return loaded_index(g);
    if (choice <= 2) {
        node_kind function = (node_kind)between(g, GLOBAL_ID, NUM_GROUPS);
        return work_item(g, function, (unsigned)between(g, 0, 2) % (g->tree->dimensions + 1));
    }
    return choice <= 4 ? parameter(g, (unsigned)between(g, WIDTH, ANY_NUMBER)) : random_id(g);
}

/* NOLINTBEGIN(misc-no-recursion): fewer than one call in two goes deeper. */
static node *operand(generator *g) {
    int64_t choice = between(g, 0, 19);
    if (choice == 0)
        return constant(random_type(g), edge_number(&g->seed));
    if (choice <= 2)
        return distorted(g, random_leaf(g));
    return choice <= 10 ? random_leaf(g) : small(g, -8, 24);
}

/* The value is moved or scaled so that it wraps around within a small range. */
static node *wrapped_around(generator *g, node *value) {
    data_type type = SCALAR(ONE_OF(g, 8, 8, 16, 32, 32, 64), chance(g, 50));
    data_type carrier = type.bits == 64 ? ULONG : UINT;
    uint64_t edge = (uint64_t)(type.is_signed ? 1 : 2) << (type.bits - 1);
    uint64_t step = (uint64_t)between(g, 1, 3) << (chance(g, 30) ? type.bits - 5 : 0);
    node *start = constant(carrier, edge - (uint64_t)between(g, 0, 24));
    value = converted(carrier, value);
    value = converted(type, multiply_add(value, constant(carrier, step), start));
    if (chance(g, type.bits <= 16 ? 70 : 25))
        return value;
    if (chance(g, 50))
        return binary(SHIFT_RIGHT, value, integer(type.bits - 5));
    return binary(ONE_OF(g, REMAINDER, REMAINDER, AND, MIN), value, small(g, 3, 40));
}

static node *divided(generator *g, node *value) {
    if (chance(g, 40))
        value = binary(SUBTRACT, converted(INT, value), small(g, 1, 20));
    int64_t choice = between(g, 0, 9);
    node *divisor = choice == 0   ? small(g, -7, -1)
                    : choice == 1 ? binary(OR, operand(g), integer(1))
                    : choice == 2 ? parameter(g, WIDTH)
                                  : random_count(g);
    return binary(ONE_OF(g, DIVIDE, REMAINDER), value, divisor);
}

static node *with_bits_changed(generator *g, node *value) {
    if (chance(g, 40)) {
        node *count = chance(g, 80) ? small(g, 0, 4) : operand(g);
        return binary(ONE_OF(g, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT), value, count);
    }
    int64_t mask = ((int64_t)1 << between(g, 0, 6)) - 1;
    node *other = chance(g, 40) ? operand(g) : integer(chance(g, 60) ? mask : ~mask);
    return binary(ONE_OF(g, AND, AND, OR, XOR), value, other);
}

static node *limited(generator *g, node *value) {
    int64_t choice = between(g, 0, 9);
    if (choice <= 3)
        return binary(ONE_OF(g, MIN, MAX), value, converted(value->type, operand(g)));
    if (choice <= 5)
        return ternary(CLAMP, value, small(g, 0, 4), small(g, 4, 40));
    if (choice <= 7)
        return unary(ABS, binary(SUBTRACT, value, operand(g)));
    if (choice == 8)
        return binary((node_kind)between(g, ADD_SAT, ABS_DIFF), value, operand(g));
    return make(CONVERT_SAT, random_type(g), binary(SUBTRACT, value, operand(g)), NULL, NULL);
}

static node *chosen(generator *g, node *value) {
    int64_t choice = between(g, 0, 4);
    if (choice == 0)
        return binary(ADD, value, random_condition(g));
    if (choice == 1)
        return ternary(SELECT, value, operand(g), random_condition(g));
    if (choice == 2) {
        node *entry =
            make(TABLE_ENTRY, INT, binary(AND, operand(g), integer(TABLE_SIZE - 1)), NULL, NULL);
        return binary(ADD, value, entry);
    }
    return ternary(CHOOSE, random_condition(g), value, operand(g));
}

static node *random_vector(generator *g, data_type type, node *first) {
    node *vector = make(type.lanes == 2 ? PAIR : QUAD, type, NULL, NULL, NULL);
    for (unsigned i = 0; i < type.lanes; i++)
        vector->operands[i] = converted(with_lanes(type, 1), i ? random_leaf(g) : first);
    return vector;
}

static node *through_vectors(generator *g, node *value) {
    data_type type = with_lanes(SCALAR(32, chance(g, 70)), ONE_OF(g, 2, 4));
    node *a = random_vector(g, type, value);
    node *b = type.lanes == 2 && chance(g, 50) ? parameter(g, SHIFTS)
                                               : random_vector(g, type, operand(g));
    node *result =
        binary(ONE_OF(g, ADD, SUBTRACT, MULTIPLY, AND, SHIFT_RIGHT, MIN, MAX, LESS), a, b);
    if (chance(g, 30)) /* A vector selects by the top bit, and a scalar by any. */
        result = ternary(SELECT, a, b, result);
    if (chance(g, 30))
        result = converted(with_lanes(random_type(g), type.lanes), result);
    return numbered(LANE, with_lanes(result->type, 1), (uint64_t)between(g, 0, 1), result);
}

static node *scaled(generator *g, node *value) {
    int64_t choice = between(g, 0, 9);
    if (choice == 0)
        return binary(MUL24, value, operand(g));
    if (choice == 1)
        return ternary(MAD24, value, random_count(g), operand(g));
    if (choice <= 4)
        return binary(MULTIPLY, value, chance(g, 70) ? small(g, -3, 9) : operand(g));
    if (choice == 5)
        return binary(SUBTRACT, operand(g), value);
    return binary(ONE_OF(g, ADD, SUBTRACT), value, operand(g));
}

static node *retyped(generator *g, node *value) {
    return converted(random_type(g), binary(SUBTRACT, value, small(g, 0, 9)));
}

node *distorted(generator *g, node *value) {
    static node *(*const ways[])(generator *, node *) = {
        wrapped_around,    wrapped_around, wrapped_around, retyped,
        divided,           divided,        divided,        with_bits_changed,
        with_bits_changed, limited,        limited,        chosen,
        through_vectors,   scaled,         scaled,
    };
    value = PICK_FROM(&g->seed, ways)(g, value);
    return chance(g, 25) ? distorted(g, value) : value;
}

node *noisy(generator *g, node *value) {
    return chance(g, g->noise) ? distorted(g, value) : value;
}

node *random_condition(generator *g) {
    int64_t choice = between(g, 0, 19);
    if (choice <= 3)
        return binary(ONE_OF(g, AND_THEN, OR_ELSE), random_condition(g), random_condition(g));
    if (choice == 4)
        return unary(NOT, random_condition(g));
    node_kind comparison = (node_kind)between(g, LESS, UNEQUAL);
    if (choice == 5)
        return binary(comparison, loaded_index(g), small(g, 0, 15));
    if (choice == 6)
        return converted(BOOL, random_leaf(g));
    node *left = random_leaf(g);
    if (chance(g, g->noise / 2))
        left = distorted(g, left);
    if (choice >= 18) { /* As unsigned, what falls below 0 is large. */
        left = binary(SUBTRACT, converted(chance(g, 70) ? UINT : ULONG, left), small(g, 1, 6));
        node *right = chance(g, 70) ? random_count(g) : random_leaf(g);
        return chance(g, 70) ? binary(comparison, left, right) : binary(comparison, right, left);
    }
    if (choice <= 8)
        return binary(comparison, binary(REMAINDER, left, random_count(g)), small(g, 0, 2));
    if (choice <= 11)
        return binary(comparison, left, random_leaf(g));
    if (choice <= 14)
        return binary(comparison, left, binary(SUBTRACT, parameter(g, WIDTH), small(g, 0, 3)));
    return binary(comparison, left, small(g, -1, 12));
}
/* NOLINTEND(misc-no-recursion) */

node *linear_index(generator *g, node *const ids[3], bool is_transposed) {
    unsigned last = g->tree->dimensions - 1;
    node *index = ids[is_transposed ? 0 : last];
    for (unsigned i = 1; i <= last; i++) {
        unsigned axis = is_transposed ? i : last - i;
        node *size = parameter(g, WIDTH + axis);
        index = chance(g, 15) ? ternary(MAD24, index, size, ids[axis])
                              : multiply_add(index, size, ids[axis]);
    }
    return index;
}

/* A position nearby, which is clamped, wrapped or mirrored at the ends of `size`. */
static node *neighbour(generator *g, node *position, node *size) {
    node *moved = binary(ADD, converted(INT, position), random_shift(g));
    node *last = binary(SUBTRACT, converted(INT, size), integer(1));
    int64_t choice = between(g, 0, 5);
    if (choice == 0)
        return binary(REMAINDER, binary(ADD, moved, size), size);
    if (choice == 1)
        return binary(MIN, converted(INT, unary(ABS, moved)), last);
    if (choice == 2)
        return ternary(CHOOSE, binary(LESS, moved, integer(0)), integer(0),
                       binary(MIN, moved, last));
    return ternary(CLAMP, moved, integer(0), last);
}

/* The flat index is taken apart into a row and a column, and put together in another way. */
static node *regrouped(generator *g, node *own, node *extent) {
    node *length = chance(g, 30) ? parameter(g, WIDTH) : random_count(g);
    node *row = binary(DIVIDE, own, length), *column = binary(REMAINDER, own, length);
    if (chance(g, 40))
        return multiply_add(column, binary(ADD, binary(DIVIDE, extent, length), integer(1)), row);
    return multiply_add(row, binary(ADD, length, small(g, 0, 20)), column);
}

static node *exclusive_index(generator *g) {
    node *own = g->scope.own, *extent = g->scope.extent;
    switch (between(g, 0, 12)) {
    case 0:
        return multiply_add(own, small(g, 2, 4), small(g, 0, 1));
    case 1:
        return multiply_add(small(g, 1, 3), extent, own);
    case 2:
        return binary(SUBTRACT, binary(SUBTRACT, extent, integer(1)), own);
    case 3:
        return binary(ADD, own, random_count(g));
    case 4:
    case 5:
        return linear_index(g, g->ids, true);
    case 6:
        return regrouped(g, own, extent);
    default:
        return own;
    }
}

node *index_to_write(generator *g) {
    node *index = exclusive_index(g);
    if (chance(g, g->noise / 20))
        return binary(ADD, index,
                      constant(LONG, (uint64_t)between(g, -2, 2) << between(g, 55, 61)));
    if (chance(g, g->noise / 2))
        index = chance(g, 50) ? random_leaf(g) : binary(ADD, index, random_leaf(g));
    return noisy(g, index);
}

node *index_to_read(generator *g) {
    int64_t choice = between(g, 0, 11);
    node *ids[3] = {0};
    if (choice <= 2) {
        for (unsigned axis = 0; axis < g->tree->dimensions; axis++)
            ids[axis] = neighbour(g, g->ids[axis], parameter(g, WIDTH + axis));
        return noisy(g, linear_index(g, ids, false));
    }
    if (choice == 3)
        return noisy(g, neighbour(g, g->scope.own, g->scope.extent));
    if (choice == 4)
        return noisy(g, binary(ONE_OF(g, DIVIDE, REMAINDER), g->scope.own, random_count(g)));
    if (choice == 5)
        return noisy(g, loaded_index(g));
    return choice <= 8 ? noisy(g, random_leaf(g)) : index_to_write(g);
}
