/* The state of the generator of kernels, and its random expressions and statements.
 *
 * A kernel is made of the idioms of real ones. Its noise is the chance that an index, a bound or a
 * condition is then distorted with arbitrary arithmetic. Most accesses get an array to themselves,
 * so that a loose footprint for one can't hide a wrong footprint for another. */
#ifndef TESTS_ANALYSIS_GENERATOR_H
#define TESTS_ANALYSIS_GENERATOR_H

#include "tree.h"

/* What a block inherits from the one around it. */
typedef struct {
    node **tail;         /* Where its next statement goes. */
    node *own, *extent;  /* An index that no other work-item or round has, and a bound on it. */
    const node *returns; /* In a helper, a node of the type that it returns. */
    bool in_loop;
    unsigned depth, variable_count;
    node *variables[MAX_VARIABLES]; /* The integers that it may use and change. */
} scope;

typedef struct {
    uint64_t seed;
    kernel_tree *tree;
    unsigned noise;  /* A percentage. */
    unsigned budget; /* The statements that may still be started. */
    node *ids[3];
    node *sum; /* A hash of what the work-item has loaded, and the value that it stores. */
    scope scope;
} generator;

static inline int64_t between(generator *g, int64_t low, int64_t high) {
    return low + (int64_t)pick(&g->seed, 0, (size_t)(high - low));
}

static inline bool chance(generator *g, unsigned percent) {
    return between(g, 0, 99) < percent;
}

static inline node *parameter(const generator *g, unsigned index) {
    return g->tree->variables[index].self;
}

#define ONE_OF(g, ...) PICK_FROM(&(g)->seed, ((const unsigned[]){__VA_ARGS__}))

data_type random_type(generator *g);

/* A number near 0, or near where some type wraps around. */
uint64_t edge_number(uint64_t *seed);

node *random_array(generator *g, bool is_written);
node *work_item(generator *g, node_kind function, unsigned axis);
node *random_id(generator *g);
node *random_count(generator *g);
node *random_leaf(generator *g);
node *loaded_index(generator *g);
node *random_condition(generator *g);
node *distorted(generator *g, node *value);

/* Distorts the value, with the chance of the kernel's noise. */
node *noisy(generator *g, node *value);

/* The work-item's place in an array with a size for each dimension, in C order or transposed. */
node *linear_index(generator *g, node *const ids[3], bool is_transposed);
node *index_to_read(generator *g);
node *index_to_write(generator *g);

/* These add statements to the current block. */
void emit(generator *g, node *statement);
node *declare(generator *g, data_type type, const char *name, node *value);
node *declare_mutable(generator *g, data_type type, const char *name, node *value);
void emit_load(generator *g, node *pointer, node *index);
void emit_store(generator *g, node *pointer, node *index);
void emit_loop(generator *g);
void emit_statements(generator *g, unsigned most);

/* Starts a block at `*first`, and returns the scope to go back to at its end. */
scope open_block(generator *g, node **first);

#endif
