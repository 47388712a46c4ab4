/* Random statements, but for loops. */
#include "generator.h"

#define MAX_DEPTH 4
#define SPARE_VARIABLES 12 /* More than the statements that are under way can still declare. */

void emit(generator *g, node *statement) {
    *g->scope.tail = statement;
    g->scope.tail = &statement->next;
}

scope open_block(generator *g, node **first) {
    scope outer = g->scope;
    g->scope.tail = first;
    g->scope.depth++;
    return outer;
}

node *declare(generator *g, data_type type, const char *name, node *value) {
    node *declared = name_variable(g->tree->variable_count++, type, name);
    emit(g, statement(DECLARE, declared, converted(type, value), NULL));
    return declared;
}

node *declare_mutable(generator *g, data_type type, const char *name, node *value) {
    node *declared = declare(g, type, name, value);
    return g->scope.variables[g->scope.variable_count++] = declared;
}

static void add_to_sum(generator *g, node *value) {
    emit(g, assignment(g->sum, multiply_add(g->sum, integer(31), converted(UINT, value))));
}

void emit_load(generator *g, node *pointer, node *index) {
    node *loaded = element(pointer, index);
    unsigned lanes = loaded->type.lanes;
    if (lanes == 1 && chance(g, 10)) {
        lanes = ONE_OF(g, 2, 4);
        loaded = make(VLOAD, with_lanes(loaded->type, lanes), pointer, index, NULL);
    }
    for (unsigned lane = 0; lane < lanes; lane++)
        add_to_sum(g,
                   lanes > 1 ? numbered(LANE, with_lanes(loaded->type, 1), lane, loaded) : loaded);
}

void emit_store(generator *g, node *pointer, node *index) {
    data_type type = pointee(pointer->type);
    bool is_vstore = type.lanes == 1 && chance(g, 10);
    type.lanes = is_vstore ? ONE_OF(g, 2, 4) : type.lanes;
    node *value = chance(g, 8) ? integer(between(g, -1, 2)) : g->sum;
    emit(g, make(is_vstore ? VSTORE : STORE, type, pointer, index, converted(type, value)));
}

/* With no condition, the access is always made. */
static void emit_if(generator *g, node *condition, void (*access)(generator *, node *, node *),
                    node *pointer, node *index) {
    node *branch = statement(IF, condition ? condition : integer(1), NULL, NULL);
    emit(g, branch);
    scope outer = open_block(g, &branch->operands[1]);
    access(g, pointer, index);
    g->scope = outer;
}

static node *cast_pointer(data_type type, node *pointer) {
    return make(CAST, pointer_to(type), pointer, NULL, NULL);
}

/* An array, perhaps as another type, moved along, or one of two. */
static node *random_pointer(generator *g, bool is_written) {
    node *pointer = random_array(g, is_written);
    if (chance(g, 75))
        return pointer;
    data_type type = pointee(pointer->type);
    if (chance(g, 50))
        type = with_lanes(random_type(g), ONE_OF(g, 1, 1, 2, 4));
    pointer = cast_pointer(type, pointer);
    if (chance(g, 40))
        pointer = binary(ADVANCE, pointer, noisy(g, random_count(g)));
    if (chance(g, 30)) {
        node *other = cast_pointer(type, random_array(g, is_written));
        pointer = ternary(CHOOSE, random_condition(g), pointer, other);
    }
    if (chance(g, 20))
        pointer = cast_pointer(SCALAR(8, false), pointer);
    return pointer;
}

static void load_something(generator *g) {
    emit_load(g, random_pointer(g, false), index_to_read(g));
}

static void store_something(generator *g) {
    emit_store(g, random_pointer(g, true), index_to_write(g));
}

/* Reads and writes one array, at one place or two, in either order and perhaps conditionally. */
static void update(generator *g) {
    node *array = random_array(g, true), *index = index_to_write(g);
    if (chance(g, 40)) {
        emit_if(g, chance(g, 50) ? random_condition(g) : NULL, emit_store, array, index);
        add_to_sum(g, random_leaf(g));
    }
    if (chance(g, 30))
        emit_load(g, array, noisy(g, binary(ADD, index, integer(between(g, -1, 1)))));
    else
        emit_load(g, chance(g, 80) ? array : cast_pointer(random_type(g), array), index);
    emit_store(g, array, chance(g, 80) ? index : index_to_write(g));
}

/* Writes part of an element and reads the whole, or the other way round. */
static void update_part(generator *g) {
    node *array = random_array(g, true), *index = index_to_write(g);
    node *part = cast_pointer(SCALAR(8, false), binary(ADVANCE, array, index));
    bool writes_part = chance(g, 60);
    emit_store(g, writes_part ? part : array, writes_part ? integer(0) : index);
    emit_load(g, writes_part ? array : part, writes_part ? index : integer(between(g, 0, 4)));
}

/* One of several places in an array that lie side by side, or a plane apart, or in both ways. */
static node *field_index(generator *g, node *own, int64_t fields, unsigned layout) {
    node *field = integer(between(g, 0, fields - chance(g, 85)));
    if (layout == 0 || (layout == 2 && chance(g, 50)))
        return multiply_add(own, integer(fields), field);
    return multiply_add(field, binary(MULTIPLY, g->scope.extent, integer(layout > 1 ? fields : 1)),
                        own);
}

/* Reads and writes an array's channels or planes, some of them on a condition. */
static void use_fields(generator *g) {
    node *array = random_array(g, true), *own = chance(g, 70) ? g->scope.own : index_to_write(g);
    int64_t fields = between(g, 2, 4);
    unsigned layout = ONE_OF(g, 0, 0, 1, 1, 2), reading = ONE_OF(g, 0, 0, 40);
    for (int64_t count = between(g, 2, 5); count--;) {
        bool reads = chance(g, reading);
        node *place = reads && chance(g, 50) ? index_to_read(g) : own;
        emit_if(g, chance(g, 20) ? random_condition(g) : NULL, reads ? emit_load : emit_store,
                array, field_index(g, place, fields, layout));
    }
}

/* As a step of elimination does, it updates what lies past a pivot, and reads the pivot's row or
 * column. The guard may let the pivot itself be updated. */
static void eliminate(generator *g) {
    node *array = random_array(g, true), *pivot = random_count(g), *condition = NULL;
    node *branch = statement(IF, NULL, NULL, NULL);
    emit(g, branch);
    scope outer = open_block(g, &branch->operands[1]);
    for (unsigned axis = 0; axis < g->tree->dimensions; axis++) {
        if (condition && chance(g, 50))
            continue;
        node *ids[] = {g->ids[0], g->ids[1], g->ids[2]};
        node *test =
            binary(ONE_OF(g, GREATER, GREATER, LESS, UNEQUAL, AT_LEAST), g->ids[axis], pivot);
        condition = condition ? binary(AND_THEN, condition, test) : test;
        ids[axis] = pivot;
        emit_load(g, array, linear_index(g, ids, false));
    }
    branch->operands[0] = condition;
    emit_store(g, array, linear_index(g, g->ids, false));
    g->scope = outer;
}

/* The footprint of this store shows just where the analysis takes the condition to hold. */
static void store_on_condition(generator *g) {
    emit_if(g, random_condition(g), emit_store, random_array(g, true), g->scope.own);
}

static node *shared_index(generator *g) {
    node *bin = binary(AND, g->sum, integer(7));
    return noisy(g, chance(g, 40) ? integer(between(g, 0, 2)) : chance(g, 70) ? bin : random_id(g));
}

static void set_shared_flag(generator *g) {
    node *array = random_array(g, true);
    for (int64_t count = chance(g, 70) ? 1 : 2; count--;) {
        node *value = constant(pointee(array->type), (uint64_t)between(g, -1, 1));
        node *store = statement(STORE, array, shared_index(g), value);
        emit(g, statement(IF, random_condition(g), store, NULL));
    }
}

static void use_atomics(generator *g) {
    node *array = random_array(g, true);
    for (int64_t count = chance(g, 75) ? 1 : 2; count--;) {
        data_type type = SCALAR(32, chance(g, 50));
        node_kind kind = (node_kind)between(g, ATOMIC_ADD, ATOMIC_DEC);
        node *place = binary(ADVANCE, cast_pointer(type, array), shared_index(g));
        node *atomic =
            make(kind, type, place, kind < ATOMIC_INC ? converted(type, g->sum) : NULL, NULL);
        if (chance(g, 85)) {
            emit(g, atomic);
            continue;
        }
        /* The result is stored at once, so that no compiler can find it unused. */
        node *old = declare(g, type, "old", atomic);
        node *copy = cast_pointer(type, random_array(g, true));
        emit(g, statement(STORE, copy, g->scope.own, old));
    }
}

static void use_optional_array(generator *g) {
    node *array = random_array(g, true);
    g->tree->may_be_null[array->number - FIRST_ARRAY] = true;
    emit_if(g, make(IS_GIVEN, INT, array, NULL, NULL), emit_store, array, index_to_write(g));
}

static void change_variable(generator *g) {
    const scope *s = &g->scope;
    if (!s->variable_count || chance(g, 30)) {
        declare_mutable(g, chance(g, g->noise) ? random_type(g) : INT, "v", index_to_read(g));
        return;
    }
    node *target = s->variables[between(g, 0, s->variable_count - 1)];
    node *value = chance(g, 60) ? binary(ADD, target, random_count(g)) : random_leaf(g);
    emit(g, assignment(target, target->type.bits == 1 ? random_condition(g) : noisy(g, value)));
}

static node *returned_value(generator *g) {
    const node *returns = g->scope.returns;
    if (!returns || returns == g->sum)
        return returns ? g->sum : NULL;
    return converted(returns->type, index_to_read(g));
}

static void leave_early(generator *g) {
    node_kind kind =
        g->scope.in_loop ? ONE_OF(g, BREAK, BREAK, CONTINUE, CONTINUE, RETURN) : RETURN;
    node *jump = statement(kind, kind == RETURN ? returned_value(g) : NULL, NULL, NULL);
    emit(g, statement(IF, random_condition(g), jump, NULL));
}

/* NOLINTBEGIN(misc-no-recursion): each statement spends some of the budget. */
static node *random_block(generator *g, node *last) {
    node *first = NULL;
    scope outer = open_block(g, &first);
    emit_statements(g, 2);
    if (last)
        emit(g, last);
    g->scope = outer;
    return first;
}

static void branch(generator *g) {
    node *condition = random_condition(g), *then = random_block(g, NULL);
    emit(g, statement(IF, condition, then, chance(g, 40) ? random_block(g, NULL) : NULL));
}

/* A flag is set in a branch, perhaps changed by what follows, and then tested. */
static void branch_on_flag(generator *g) {
    bool initial = chance(g, 50);
    node *flag = declare_mutable(g, chance(g, 60) ? BOOL : INT, "f", integer(initial));
    emit(g, statement(IF, random_condition(g), assignment(flag, integer(!initial)), NULL));
    if (chance(g, 60))
        emit_statements(g, 1);
    node *condition = chance(g, 50) ? flag : unary(NOT, flag);
    emit(g, statement(IF, condition, random_block(g, NULL), NULL));
}

static void branch_many_ways(generator *g) {
    node *key = noisy(g, chance(g, 50) ? random_leaf(g) : binary(AND, random_leaf(g), integer(3)));
    node *choice = statement(SWITCH, converted(INT, key), NULL, NULL);
    node **tail = &choice->operands[1];
    int64_t label = between(g, -1, 1);
    for (int64_t count = between(g, 2, 4); count--; label += between(g, 1, 2)) {
        node *body = random_block(g, chance(g, 70) ? statement(BREAK, NULL, NULL, NULL) : NULL);
        *tail = numbered(count || chance(g, 50) ? CASE : DEFAULT, INT, (uint64_t)label, body);
        tail = &(*tail)->next;
    }
    emit(g, choice);
}

/* The helper returns either the sum or an index. */
static void call_helper(generator *g) {
    uint64_t outside = ((uint64_t)1 << g->tree->variable_count) - 1;
    node *body = NULL, *returns = chance(g, 50) ? g->sum : integer(0);
    scope outer = open_block(g, &body);
    g->scope.returns = returns;
    g->scope.in_loop = false;
    emit_statements(g, 2);
    emit(g, statement(RETURN, returned_value(g), NULL, NULL));
    g->scope = outer;
    node *call = numbered(CALL, returns->type, variables_in(body) & outside, body);
    if (returns == g->sum)
        emit(g, assignment(g->sum, call));
    else
        emit_load(g, random_array(g, false), declare_mutable(g, INT, "v", call));
}

void emit_statements(generator *g, unsigned most) {
    /* The first four declare nothing and hold no other statement. */
    static void (*const ways[])(generator *) = {
        load_something,
        load_something,
        store_something,
        store_on_condition,
        load_something,
        store_something,
        update,
        update,
        update_part,
        use_fields,
        use_fields,
        eliminate,
        set_shared_flag,
        use_atomics,
        use_optional_array,
        change_variable,
        change_variable,
        change_variable,
        leave_early,
        branch,
        branch,
        store_on_condition,
        branch_on_flag,
        call_helper,
        branch_many_ways,
        emit_loop,
        emit_loop,
        emit_loop,
        emit_loop,
        emit_loop,
        emit_loop,
    };
    for (int64_t count = between(g, 1, most); count--;) {
        bool is_free = g->budget && g->scope.depth < MAX_DEPTH &&
                       g->tree->variable_count < MAX_VARIABLES - SPARE_VARIABLES;
        g->budget -= is_free;
        if (g->scope.in_loop && chance(g, 10))
            leave_early(g);
        ways[between(g, 0, is_free ? (int64_t)COUNT(ways) - 1 : 3)](g);
    }
}
/* NOLINTEND(misc-no-recursion) */
