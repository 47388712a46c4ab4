/* Random kernels, each with launches whose behaviour is defined, and what those really do. */
#ifndef TESTS_ANALYSIS_SAMPLES_H
#define TESTS_ANALYSIS_SAMPLES_H

#include "evaluate.h"

typedef struct {
    uint64_t seed, state;
    kernel_tree tree;
    char *source;
    tree_launch launch;
    evaluation real;
} sample;

/* With one C compiler, a seed always gives the same kernel and the same launches. */
sample *new_sample(uint64_t seed);

/* Replaces the launch and its evaluation. It keeps them and returns false if it finds no other. */
bool next_launch(sample *s);

/* Prints the seed, the source and the launch, for a test that is failing. */
void print_sample(const sample *s);

void free_sample(sample *s);

/* Takes `[COUNT [SEED]]` from a test's command line. */
void read_arguments(int argc, char **argv, size_t *count, size_t *first_seed);

#endif
