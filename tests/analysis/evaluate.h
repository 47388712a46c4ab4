/* Runs a kernel's tree for every work-item of a launch. It shares no code with the analysis. */
#ifndef TESTS_ANALYSIS_EVALUATE_H
#define TESTS_ANALYSIS_EVALUATE_H

#include "memory.h"

typedef struct {
    size_t global[3], local[3], offset[3]; /* The local size may be zeros. */
    uint64_t values[FIRST_ARRAY];          /* The bytes of each parameter that is a value. */
    bool is_null[MAX_ARRAYS], starts_as_zeros[MAX_ARRAYS];
} tree_launch;

typedef struct {
    memory memory;
    /* The most rounds that a work-item ran, not counting the first of each loop, which a compiler
     * may leave outside it. */
    uint64_t rounds;
    /* Its behaviour is undefined, for another reason than passing an array's end, or it was stopped
     * for running too long. */
    bool is_invalid;
} evaluation;

/* The caller closes the result's memory. */
void evaluate(const kernel_tree *tree, const tree_launch *launch, evaluation *result);

/* Work-items are numbered with x fastest. This is the global id of one, less the offset. */
size_t position_of(const tree_launch *launch, size_t item, unsigned axis);

#endif
