#include "evaluate.h"

#include "operators.h"

#define MAX_ROUNDS 600 /* Of one work-item. */

/* A pointer has its offset in bytes as its first lane. */
typedef struct {
    uint64_t lanes[MAX_LANES];
    unsigned array;
} value;

typedef struct {
    value variables[MAX_VARIABLES];
} frame;

typedef enum {
    GOES_ON,
    BREAKS,
    CONTINUES,
    RETURNS
} flow;

typedef struct {
    const kernel_tree *tree;
    const tree_launch *launch;
    evaluation *result;
    unsigned item;
    uint64_t rounds;
    frame frame;
    value returned;
} machine;

size_t position_of(const tree_launch *launch, size_t item, unsigned axis) {
    for (unsigned i = 0; i < axis; i++)
        item /= launch->global[i];
    return item % launch->global[axis];
}

static value scalar(uint64_t number) {
    return (value){.lanes = {number}};
}

static uint64_t work_item_function(const machine *m, node_kind kind, unsigned axis) {
    size_t position = position_of(m->launch, m->item, axis), offset = m->launch->offset[axis];
    size_t global = m->launch->global[axis], local = m->launch->local[axis];
    if (kind <= GLOBAL_OFFSET)
        return kind == GLOBAL_ID ? offset + position : kind == GLOBAL_SIZE ? global : offset;
    if (kind <= LOCAL_SIZE)
        return kind == LOCAL_ID ? position % local : local;
    return (kind == GROUP_ID ? position : global) / local;
}

/* The access to one lane of `pointer[index]`, for elements of that type. */
static byte_access locate(machine *m, data_type type, value pointer, uint64_t index,
                          unsigned lane) {
    unsigned width = type.bits / 8;
    uint64_t offset = pointer.lanes[0] + (index * type.lanes + lane) * width;
    m->result->is_invalid |= offset % width || m->launch->is_null[pointer.array];
    return (byte_access){(int64_t)(offset - offset % width), pointer.array, m->item,
                         .width = width};
}

static value load(machine *m, data_type type, value pointer, uint64_t index) {
    value loaded = {0};
    for (unsigned lane = 0; lane < type.lanes; lane++) {
        byte_access access = locate(m, type, pointer, index, lane);
        access.reads = true;
        loaded.lanes[lane] = wrapped(type, peek_scalar(&m->result->memory, access));
        record_scalar(&m->result->memory, access, loaded.lanes[lane]);
    }
    return loaded;
}

static void store(machine *m, data_type type, value pointer, uint64_t index, value stored) {
    for (unsigned lane = 0; lane < type.lanes; lane++) {
        byte_access access = locate(m, type, pointer, index, lane);
        access.writes = true;
        record_scalar(&m->result->memory, access, stored.lanes[lane]);
    }
}

static clf_atomic operation_of(const node *n) {
    switch (n->kind) {
    case ATOMIC_MIN:
        return n->type.is_signed ? CLF_ATOMIC_SMIN : CLF_ATOMIC_UMIN;
    case ATOMIC_MAX:
        return n->type.is_signed ? CLF_ATOMIC_SMAX : CLF_ATOMIC_UMAX;
    case ATOMIC_AND:
        return CLF_ATOMIC_AND;
    case ATOMIC_OR:
        return CLF_ATOMIC_OR;
    case ATOMIC_XOR:
        return CLF_ATOMIC_XOR;
    case ATOMIC_XCHG:
        return CLF_ATOMIC_OTHER;
    default:
        return CLF_ATOMIC_ADD;
    }
}

/* NOLINTBEGIN(misc-no-recursion): once for each level of the tree. */
static value value_of(machine *m, const node *n);
static flow run_block(machine *m, const node *first);

static uint64_t number_of(machine *m, const node *n) {
    return value_of(m, n).lanes[0];
}

static value run_atomic(machine *m, const node *n, bool is_used) {
    byte_access access = locate(m, n->type, value_of(m, n->operands[0]), 0, 0);
    uint64_t operand = number_of(m, n->operands[1]);
    access.reads = access.writes = true;
    access.atomic = is_used ? CLF_ATOMIC_OTHER : operation_of(n);
    uint64_t old = wrapped(n->type, peek_scalar(&m->result->memory, access));
    record_scalar(&m->result->memory, access, atomic_result(n, old, operand));
    return scalar(old);
}

static value call(machine *m, const node *n) {
    frame callers = m->frame;
    run_block(m, n->operands[0]);
    m->frame = callers;
    return m->returned;
}

/* For the nodes that evaluate all their operands. */
static value combine(machine *m, const node *n) {
    value in[4], out = {0};
    for (unsigned i = 0; i < 4; i++)
        in[i] = value_of(m, n->operands[i]);
    if (n->kind == LOAD || n->kind == VLOAD)
        return load(m, n->type, in[0], in[1].lanes[0]);
    if (n->type.is_pointer) { /* It is advanced, or cast. */
        in[0].lanes[0] += in[1].lanes[0] * bytes_of(n->type);
        return in[0];
    }
    for (unsigned lane = 0; lane < n->type.lanes; lane++) {
        uint64_t operands[] = {in[0].lanes[lane], in[1].lanes[lane], in[2].lanes[lane]};
        if (n->kind == CAST)
            out.lanes[lane] = wrapped(n->type, in[0].lanes[0]);
        else if (n->kind == PAIR || n->kind == QUAD)
            out.lanes[lane] = in[lane].lanes[0];
        else
            out.lanes[lane] = calculate(n, operands, &m->result->is_invalid);
    }
    return out;
}

static value value_of(machine *m, const node *n) {
    if (!n)
        return scalar(0);
    if (n->kind >= GLOBAL_ID && n->kind <= NUM_GROUPS)
        return scalar(work_item_function(m, n->kind, (unsigned)n->number));
    if (n->kind >= ATOMIC_ADD)
        return run_atomic(m, n, true);
    const node *a = n->operands[0], *b = n->operands[1];
    switch (n->kind) {
    case NUMBER:
        return scalar(n->number);
    case VARIABLE:
        return m->frame.variables[n->number];
    case TABLE_ENTRY:
        return scalar((uint64_t)m->tree->table[number_of(m, a)]);
    case CALL:
        return call(m, n);
    case LANE:
        return scalar(value_of(m, a).lanes[n->number]);
    case AND_THEN:
        return scalar(number_of(m, a) && number_of(m, b));
    case OR_ELSE:
        return scalar(number_of(m, a) || number_of(m, b));
    case CHOOSE:
        return value_of(m, number_of(m, a) ? b : n->operands[2]);
    case IS_GIVEN:
        return scalar(!m->launch->is_null[value_of(m, a).array]);
    default:
        return combine(m, n);
    }
}

static flow run_loop(machine *m, const node *n) {
    for (bool is_first = true; (is_first && n->kind == DO) || number_of(m, n->operands[0]);
         is_first = false) {
        m->rounds += !is_first;
        if (m->rounds > MAX_ROUNDS) {
            m->result->is_invalid = true;
            return RETURNS;
        }
        flow next = run_block(m, n->operands[1]);
        if (next == BREAKS || next == RETURNS)
            return next == BREAKS ? GOES_ON : RETURNS;
        run_block(m, n->operands[2]);
    }
    return GOES_ON;
}

/* Any default comes last. */
static flow run_switch(machine *m, const node *n) {
    uint64_t chosen = number_of(m, n->operands[0]);
    const node *label = n->operands[1];
    while (label && label->kind == CASE && label->number != chosen)
        label = label->next;
    flow next = run_block(m, label);
    return next == BREAKS ? GOES_ON : next;
}

static flow run_statement(machine *m, const node *n) {
    const node *a = n->operands[0], *b = n->operands[1], *c = n->operands[2];
    switch (n->kind) {
    case DECLARE:
    case ASSIGN:
        m->frame.variables[a->number] = value_of(m, b);
        return GOES_ON;
    case STORE:
    case VSTORE: {
        value pointer = value_of(m, a), index = value_of(m, b);
        store(m, c->type, pointer, index.lanes[0], value_of(m, c));
        return GOES_ON;
    }
    case BREAK:
        return BREAKS;
    case CONTINUE:
        return CONTINUES;
    case RETURN:
        m->returned = value_of(m, a);
        return RETURNS;
    case IF:
        return run_block(m, number_of(m, a) ? b : c);
    case FOR:
    case WHILE:
    case DO:
        return run_loop(m, n);
    case SWITCH:
        return run_switch(m, n);
    case CASE:
    case DEFAULT:
        return run_block(m, a);
    default:
        run_atomic(m, n, false);
        return GOES_ON;
    }
}

static flow run_block(machine *m, const node *first) {
    flow next = GOES_ON;
    for (const node *n = first; n && next == GOES_ON; n = n->next)
        next = run_statement(m, n);
    return next;
}
/* NOLINTEND(misc-no-recursion) */

static frame parameters_of(const kernel_tree *tree, const tree_launch *launch) {
    frame parameters = {0};
    for (unsigned i = 0; i < FIRST_ARRAY; i++) {
        data_type type = tree->variables[i].self->type;
        for (unsigned lane = 0; lane < type.lanes; lane++)
            parameters.variables[i].lanes[lane] =
                wrapped(type, launch->values[i] >> lane * type.bits);
    }
    for (unsigned i = 0; i < tree->array_count; i++)
        parameters.variables[FIRST_ARRAY + i].array = i;
    return parameters;
}

void evaluate(const kernel_tree *tree, const tree_launch *launch, evaluation *result) {
    *result = (evaluation){0};
    open_memory(&result->memory);
    for (unsigned i = 0; i < tree->array_count; i++) {
        filling data = tree->holds_indices[i] ? INDICES : RANDOM_BYTES;
        result->memory.fillings[i] = launch->starts_as_zeros[i] ? ZEROS : data;
        result->memory.element_bytes[i] = tree->variables[FIRST_ARRAY + i].self->type.bits / 8;
    }
    machine m = {.tree = tree, .launch = launch, .result = result};
    frame parameters = parameters_of(tree, launch);
    for (; m.item < launch->global[0] * launch->global[1] * launch->global[2]; m.item++) {
        m.frame = parameters;
        m.rounds = 0;
        run_block(&m, tree->body);
        result->rounds = m.rounds > result->rounds ? m.rounds : result->rounds;
        result->is_invalid |= result->memory.is_full;
        if (result->is_invalid)
            return;
    }
}
