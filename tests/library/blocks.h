/* A task whose regions have any shape. It works element by element, from blocks of one array of u32
 * to blocks of another, or of the same. */
#ifndef TESTS_LIBRARY_BLOCKS_H
#define TESTS_LIBRARY_BLOCKS_H

#include "runtime/launch.h"
#include "support.h"

/* A box's run, its levels, and then the boxes of a region. */
#define BLOCK_AXES (CLF_BOX_LEVELS + 2)

/* In elements. Along the first axis they are neighbours. */
typedef struct {
    const clf_array *array;
    size_t offset, pitches[BLOCK_AXES - 1];
} block_layout;

/* Each element of `dst` becomes `src + salt`, plus three times what it starts as. A sum adds that
 * to the array. What is seeded is seeded from itself, unless `seed` has an array. */
typedef struct {
    block_layout src, dst, seed;
    size_t counts[BLOCK_AXES];
    unsigned cut; /* The axis that the steps go along. */
    clf_access access;
    uint32_t salt;
} block_work;

/* A task that is not yet sealed. Its operands are `src`, any seed, and `dst`. */
clf_task *new_block_task(const block_work *work);

/* The same work, on the host. */
void do_block_work(const block_work *work, const uint32_t *src, const uint32_t *seed,
                   uint32_t *dst);

/* Where the nth element of the blocks is. */
size_t block_element(const block_work *work, const block_layout *layout, size_t n);
size_t block_elements(const block_work *work);

#endif
