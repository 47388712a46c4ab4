/* Random loops. */
#include "generator.h"

/* `for (counter = ...; condition; counter = next)`. */
typedef struct {
    node *counter, *condition, *next;
    node *own, *extent; /* For the body, or NULL to keep those outside. */
} loop_plan;

static node *declare_counter(generator *g, node *start) {
    return declare_mutable(g, chance(g, 20 + g->noise) ? random_type(g) : INT, "k", start);
}

/* Gives each round an element of its own: in a row for each work-item, or in a column. */
static void share_out(generator *g, loop_plan *plan, node *count) {
    const scope *s = &g->scope;
    plan->own = chance(g, 50) ? multiply_add(s->own, count, plan->counter)
                              : multiply_add(plan->counter, s->extent, s->own);
    plan->extent = binary(MULTIPLY, s->extent, count);
}

static loop_plan upward(generator *g) {
    node *count = random_count(g), *end = chance(g, 15) ? loaded_index(g) : noisy(g, count);
    loop_plan plan = {.counter = declare_counter(g, integer(0))};
    plan.condition = binary(ONE_OF(g, LESS, LESS, LESS, LESS, UNEQUAL, AT_MOST), plan.counter, end);
    plan.next = binary(ADD, plan.counter, chance(g, 80) ? integer(1) : random_count(g));
    share_out(g, &plan, count);
    return plan;
}

static loop_plan downward(generator *g) {
    node *count = random_count(g);
    loop_plan plan = {.counter = declare_counter(g, noisy(g, binary(SUBTRACT, count, integer(1))))};
    if (plan.counter->type.is_signed || chance(g, 50))
        plan.condition = binary(ONE_OF(g, AT_LEAST, GREATER, UNEQUAL), plan.counter, integer(0));
    else /* It ends by wrapping around. */
        plan.condition = binary(LESS, plan.counter, count);
    plan.next = binary(SUBTRACT, plan.counter, chance(g, 80) ? integer(1) : random_count(g));
    share_out(g, &plan, count);
    return plan;
}

/* From one position to another that depends on the work-item: a window, or a triangle. */
static loop_plan across_window(generator *g) {
    node *centre = noisy(g, random_id(g)), *radius = random_count(g);
    node *start = binary(MAX, binary(SUBTRACT, converted(INT, centre), radius), integer(0));
    node *end = binary(ADD, centre, radius);
    if (chance(g, 50))
        end = binary(MIN, end, chance(g, 50) ? g->scope.extent : random_leaf(g));
    loop_plan plan = {.counter = declare_counter(g, chance(g, 80) ? start : random_leaf(g))};
    plan.condition = binary(ONE_OF(g, LESS, AT_MOST), plan.counter, end);
    plan.next = binary(ADD, plan.counter, chance(g, 60) ? integer(1) : random_count(g));
    return plan;
}

static loop_plan geometric(generator *g) {
    bool grows = chance(g, 50);
    node *large = noisy(g, chance(g, 50) ? integer(between(g, 2, 200)) : random_leaf(g));
    loop_plan plan = {.counter = declare_counter(g, grows ? random_count(g) : large)};
    plan.condition = grows && chance(g, 80) ? binary(LESS, plan.counter, large)
                                            : binary(GREATER, plan.counter, integer(0));
    node_kind kind = grows ? ONE_OF(g, SHIFT_LEFT, MULTIPLY) : ONE_OF(g, SHIFT_RIGHT, DIVIDE);
    plan.next = binary(kind, plan.counter, integer(between(g, 1, 2) + (kind < SHIFT_LEFT)));
    return plan;
}

static loop_plan grid_stride(generator *g) {
    const scope *s = &g->scope;
    node *stride = g->tree->dimensions == 1 ? work_item(g, GLOBAL_SIZE, 0) : s->extent;
    node *end = multiply_add(s->extent, random_count(g), integer(between(g, 0, 5)));
    loop_plan plan = {.counter = declare_counter(g, noisy(g, s->own)), .extent = end};
    plan.own = plan.counter;
    plan.condition = binary(LESS, plan.counter, end);
    plan.next = binary(ADD, plan.counter, stride);
    return plan;
}

/* The counter passes the end of its type, or stops just short of it. */
static loop_plan near_wrap(generator *g) {
    data_type type = random_type(g), carrier = type.bits == 64 ? ULONG : UINT;
    uint64_t edge = (uint64_t)(type.is_signed ? 1 : 2) << (type.bits - 1);
    uint64_t step = (uint64_t)(chance(g, 50) ? between(g, 1, 3) : between(g, -3, -1));
    node *start = constant(carrier, edge - step * (uint64_t)between(g, 1, 4));
    node *end = constant(type, edge + step * (uint64_t)between(g, -1, 3));
    if (chance(g, 30))
        start = binary(SUBTRACT, start, binary(AND, random_id(g), integer(3)));
    loop_plan plan = {.counter = declare_mutable(g, type, "k", start)};
    node_kind comparison = chance(g, 50) ? UNEQUAL : (node_kind)between(g, LESS, AT_LEAST);
    plan.condition = binary(comparison, plan.counter, end);
    plan.next = binary(ADD, converted(carrier, plan.counter), constant(carrier, step));
    return plan;
}

/* A pointer that moves along a row of the work-item's own, or down a column. */
static node *declare_cursor(generator *g, bool is_written, node **step) {
    node *array = random_array(g, is_written), *start = g->scope.own;
    *step = g->scope.extent;
    if (chance(g, 60)) {
        start = binary(MULTIPLY, start, integer(between(g, 4, 8)));
        *step = integer(chance(g, 80) ? 1 : between(g, -2, 2));
    }
    node *base = make(CAST, array->type, array, NULL, NULL);
    return declare(g, array->type, "p", binary(ADVANCE, base, noisy(g, start)));
}

static void emit_perhaps_guarded(generator *g, node *change) {
    emit(g, chance(g, 25) ? statement(IF, random_condition(g), change, NULL) : change);
}

/* The variables that change along with a loop's counter. Any may be NULL. */
typedef struct {
    node *follower, *flag, *cursor, *cursor_step;
    bool cursor_writes;
} companions;

static companions declare_companions(generator *g, loop_plan *plan) {
    companions c = {.cursor_writes = chance(g, 50)};
    if (chance(g, 30))
        c.follower = declare_counter(g, noisy(g, random_id(g)));
    if (chance(g, 15)) {
        c.flag = declare_mutable(g, BOOL, "f", integer(1));
        if (chance(g, 60))
            plan->condition = binary(AND_THEN, c.flag, plan->condition);
    }
    if (chance(g, 20)) {
        c.cursor = declare_cursor(g, c.cursor_writes, &c.cursor_step);
        if (chance(g, 40)) {
            node *end =
                declare(g, c.cursor->type, "end", binary(ADVANCE, c.cursor, random_count(g)));
            plan->condition = binary(ONE_OF(g, LESS, UNEQUAL), c.cursor, end);
        }
    }
    return c;
}

static void change_companions(generator *g, const companions *c, node *counter) {
    if (c->follower) {
        node *step = chance(g, 75) ? random_count(g) : chance(g, 50) ? counter : random_leaf(g);
        node *next = binary(ONE_OF(g, ADD, ADD, SUBTRACT), c->follower, step);
        emit_load(g, random_array(g, false), c->follower);
        emit_perhaps_guarded(g, assignment(c->follower, chance(g, 85) ? next : noisy(g, counter)));
    }
    if (c->flag)
        emit(g, statement(IF, random_condition(g), assignment(c->flag, integer(0)), NULL));
    if (c->cursor) {
        (c->cursor_writes ? emit_store : emit_load)(g, c->cursor, integer(0));
        emit_perhaps_guarded(g, assignment(c->cursor, binary(ADVANCE, c->cursor, c->cursor_step)));
    }
}

static void use_afterwards(generator *g, const companions *c, node *counter) {
    if (chance(g, 30))
        emit_load(g, random_array(g, false), c->follower ? c->follower : counter);
    if (c->cursor && chance(g, 30))
        emit_load(g, c->cursor, integer(0));
}

void emit_loop(generator *g) {
    static loop_plan (*const plans[])(generator *) = {
        upward, upward, upward, downward, across_window, geometric, grid_stride, near_wrap,
    };
    loop_plan plan = PICK_FROM(&g->seed, plans)(g);
    companions c = declare_companions(g, &plan);
    node *step = assignment(plan.counter, plan.next);
    node_kind kind = ONE_OF(g, FOR, FOR, FOR, WHILE, DO);
    node *loop = statement(kind, plan.condition, NULL, kind == FOR ? step : NULL);
    emit(g, loop);

    scope outer = open_block(g, &loop->operands[1]);
    g->scope.in_loop = true;
    if (plan.own) {
        g->scope.own = plan.own;
        g->scope.extent = plan.extent;
    } else {
        emit_load(g, random_array(g, false), noisy(g, plan.counter));
    }
    bool steps_first = kind != FOR && chance(g, 30);
    if (steps_first)
        emit(g, step);
    emit_statements(g, 2);
    change_companions(g, &c, plan.counter);
    if (kind != FOR && !steps_first)
        emit(g, step);
    g->scope = outer;
    use_afterwards(g, &c, plan.counter);
}
