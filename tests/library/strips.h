/* A task whose kernel indexes matrices of u32 from their starts, as a user's does. Its steps are
 * columns, so a tile's regions have gaps unless there is one row. */
#ifndef TESTS_LIBRARY_STRIPS_H
#define TESTS_LIBRARY_STRIPS_H

#include "runtime/launch.h"
#include "support.h"

/* A step adds an element of the table, which it knows as `table + TABLE_START`. It is the nth,
 * where n is its column modulo TABLE_LENGTH. */
#define TABLE_START 5
#define TABLE_LENGTH 7

/* Element i of `dst` is made from element i of `src` and what it starts as, where each index is
 * first moved by its array's `reach`. What is read outside an array is 0. */
typedef struct {
    const clf_array *src, *table, *dst;
    const clf_array *seed; /* What `dst` is seeded from. It may be `dst`. */
    size_t rows, width, steps;
    size_t table_end; /* The elements that the table is taken to have. */

    /* Only steps before these touch `src`, and write `dst`. The others just test `src` for NULL. */
    size_t reading, writing;

    int src_reach, dst_reach; /* They are less than a row. */
    bool strays;              /* It writes outside `dst` too. */
    bool has_pivot;           /* It reads the seed's last column, which no step may write. */

    clf_access access;
    clf_merge merge; /* Of 4 bytes. Each step merges into its column modulo 3. */
} strip_work;

/* A task that is not yet sealed. */
clf_task *new_strip_task(const strip_work *work);

/* The same work, on the host. */
void do_strip_work(const strip_work *work, const uint32_t *src, const uint32_t *table,
                   const uint32_t *seed, uint32_t *dst);

#endif
