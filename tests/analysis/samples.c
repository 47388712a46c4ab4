#include "samples.h"

#include "generator.h"

#include <inttypes.h>
#include <stdio.h>

#define LAUNCH_ATTEMPTS 4

static node *declare_id(generator *g, unsigned axis, data_type type, bool from_groups) {
    node *id = work_item(g, GLOBAL_ID, axis);
    if (from_groups)
        id = multiply_add(work_item(g, GROUP_ID, axis), work_item(g, LOCAL_SIZE, axis),
                          work_item(g, LOCAL_ID, axis));
    else if (chance(g, 10))
        id = binary(SUBTRACT, id, work_item(g, GLOBAL_OFFSET, axis));
    return declare(g, type, (char[]){(char)('x' + axis), 0}, id);
}

/* Most kernels skip the work-items that lie past the data, by a return or by a branch. */
static void emit_guard(generator *g) {
    if (chance(g, 25))
        return;
    bool returns = chance(g, 60);
    node *condition = NULL;
    for (unsigned axis = 0; axis < g->tree->dimensions; axis++) {
        node *test = binary(returns ? AT_LEAST : LESS, g->ids[axis], parameter(g, WIDTH + axis));
        condition = condition ? binary(returns ? OR_ELSE : AND_THEN, condition, test) : test;
    }
    node *guard =
        statement(IF, condition, returns ? statement(RETURN, NULL, NULL, NULL) : NULL, NULL);
    emit(g, guard);
    if (!returns)
        open_block(g, &guard->operands[1]);
}

static void emit_prologue(generator *g) {
    data_type type = chance(g, 65) ? INT : chance(g, 50) ? UINT : ULONG;
    bool from_groups = chance(g, 12);
    for (unsigned axis = 0; axis < g->tree->dimensions; axis++) {
        node *size = parameter(g, WIDTH + axis);
        g->ids[axis] = declare_id(g, axis, type, from_groups);
        g->scope.extent = axis ? binary(MULTIPLY, g->scope.extent, size) : size;
    }
    emit_guard(g);
    g->scope.own = declare(g, type, "i", linear_index(g, g->ids, false));
    node *hash = multiply_add(converted(UINT, g->scope.own), constant(UINT, 40503), integer(1));
    g->sum = declare(g, UINT, "sum", hash);
}

static void generate_kernel(uint64_t *seed, kernel_tree *tree) {
    generator generating = {.seed = *seed, .tree = tree, .scope.tail = &tree->body};
    generator *g = &generating;
    start_tree(tree);
    tree->dimensions = ONE_OF(g, 1, 1, 1, 2, 2, 3);
    g->noise = ONE_OF(g, 0, 0, 20, 50, 80);
    g->budget = (unsigned)between(g, 1, 6);
    for (unsigned i = 0; i < TABLE_SIZE; i++)
        tree->table[i] = (int)between(g, -3, 9);
    for (unsigned i = WIDTH; i <= SMALL; i++)
        name_variable(i, INT, (const char *[]){"w", "h", "d", "small"}[i]);
    name_variable(ANY_NUMBER, random_type(g), "any");
    name_variable(SHIFTS, with_lanes(INT, 2), "shift");

    emit_prologue(g);
    emit_statements(g, 3);
    emit_store(g, random_array(g, true), index_to_write(g));
    for (unsigned i = 0; i < tree->array_count; i++)
        tree->variables[FIRST_ARRAY + i].is_const = !tree->is_written[i] && chance(g, 50);
    *seed = g->seed;
}

static void choose_range(uint64_t *seed, const kernel_tree *tree, tree_launch *launch) {
    static const size_t largest[] = {300, 30, 7}, locals[] = {1, 2, 3, 4, 4, 8, 16};
    unsigned dimensions = tree->dimensions;
    bool has_local = tree->sees_groups || pick(seed, 0, 1), has_offset = !pick(seed, 0, 4);
    for (unsigned axis = 0; axis < 3; axis++) {
        launch->values[WIDTH + axis] = launch->global[axis] = 1;
        launch->local[axis] = has_local;
        if (axis >= dimensions)
            continue;
        size_t size =
            pick(seed, 1, dimensions == 1 && pick(seed, 0, 2) ? 60 : largest[dimensions - 1]);
        size_t group =
            has_local ? locals[pick(seed, 0, COUNT(locals) + 1 - 2 * (size_t)dimensions)] : 1;
        size_t items = size + (pick(seed, 0, 5) ? 0 : pick(seed, 1, 3));
        size += pick(seed, 0, 7) ? 0 : pick(seed, 1, 40); /* The range covers only a part. */
        launch->global[axis] = (items + group - 1) / group * group;
        launch->local[axis] *= group;
        if (has_offset)
            launch->offset[axis] =
                pick(seed, 0, 9) ? pick(seed, 0, 5) : (uint32_t)edge_number(seed);
        launch->values[WIDTH + axis] =
            size + (launch->offset[axis] < 300 ? launch->offset[axis] : 0);
    }
}

static tree_launch random_launch(uint64_t *seed, const kernel_tree *tree) {
    tree_launch launch = {0};
    choose_range(seed, tree, &launch);
    launch.values[SMALL] = pick(seed, 1, 6);
    launch.values[ANY_NUMBER] = edge_number(seed);
    for (unsigned lane = 0; lane < 2; lane++)
        launch.values[SHIFTS] |= (uint64_t)(uint32_t)(pick(seed, 0, 6) - 3) << 32 * lane;
    for (unsigned i = 0; i < tree->array_count; i++) {
        launch.is_null[i] = tree->may_be_null[i] && pick(seed, 0, 1);
        launch.starts_as_zeros[i] = tree->is_written[i] && pick(seed, 0, 1);
    }
    return launch;
}

bool next_launch(sample *s) {
    for (unsigned attempt = 0; attempt < LAUNCH_ATTEMPTS; attempt++) {
        tree_launch launch = random_launch(&s->state, &s->tree);
        evaluation real;
        evaluate(&s->tree, &launch, &real);
        if (!real.is_invalid && real.memory.access_count) {
            close_memory(&s->real.memory);
            s->launch = launch;
            s->real = real;
            return true;
        }
        close_memory(&real.memory);
    }
    return false;
}

sample *new_sample(uint64_t seed) {
    sample *s = calloc(1, sizeof *s);
    if (!s)
        abort();
    s->seed = seed;
    /* Without the shift, neighbouring seeds would give related sequences. */
    s->state = seed * 0x9E3779B97F4A7C15U;
    s->state ^= s->state >> 31;
    do
        generate_kernel(&s->state, &s->tree);
    while (!next_launch(s));
    s->source = print_kernel(&s->tree);
    return s;
}

void print_sample(const sample *s) {
    const tree_launch *launch = &s->launch;
    print_error("Seed %" PRIu64 ":\n", s->seed);
    /* cmocka cuts a long message short. */
    fputs(s->source, stderr);
    for (unsigned i = 0; i < s->tree.dimensions; i++)
        print_error("dimension %u: global %zu, local %zu, offset %zu\n", i, launch->global[i],
                    launch->local[i], launch->offset[i]);
    for (unsigned i = 0; i < FIRST_ARRAY; i++) {
        const variable *v = &s->tree.variables[i];
        data_type type = v->self->type;
        print_error("%s =", v->name);
        for (unsigned lane = 0; lane < type.lanes; lane++)
            print_error(" %" PRId64, (int64_t)wrapped(type, launch->values[i] >> lane * type.bits));
        print_error("; ");
    }
    for (unsigned i = 0; i < s->tree.array_count; i++)
        if (launch->is_null[i])
            print_error("%s = NULL; ", s->tree.variables[FIRST_ARRAY + i].name);
    print_error("\n");
}

void free_sample(sample *s) {
    close_memory(&s->real.memory);
    free(s->source);
    free(s);
}

void read_arguments(int argc, char **argv, size_t *count, size_t *first_seed) {
    if (argc > 1)
        *count = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        *first_seed = strtoul(argv[2], NULL, 10);
}
