/* Jobs whose inputs overlap in host memory. Each function fails the test on an error, and returns
 * the bytes that were copied to devices. */
#ifndef TESTS_LIBRARY_OVERLAPS_H
#define TESTS_LIBRARY_OVERLAPS_H

#include "support.h"

/* A fleet that aborts on any warning, so that it can't recover from a failure unseen. */
clf_fleet *open_strict_fleet(const char *selector, const char *kernels);

/* NumPy's large arrays start so many bytes into a page. */
#define NUMPY_OFFSET 16

typedef struct {
    size_t offset;   /* The bytes from the start of a page to each array. */
    size_t tile;     /* Or 0. */
    bool is_dry_run; /* The driver runs no kernel, so results are not checked. */
} overlap_plan;

/* matmul(a, a), where `a` is SQUARE_SIDE on a side, and f32. */
#define SQUARE_SIDE ((size_t)256)
size_t square_matrix(clf_fleet *fleet, overlap_plan plan);

/* What a kernel does with the second of its two inputs. */
typedef enum {
    READS_SPLIT,
    READS_WHOLE,
    READS_CONSTANT, /* As __constant memory. */
    MAY_STORE,      /* It is split, and has a store that is never reached. */
    SECOND_INPUTS
} second_input;

/* a[shift:] - a[:-shift], for SLICE_ITEMS of i32. It runs twice, so that it can be express. */
#define SLICE_ITEMS ((size_t)8192)
size_t subtract_slices(clf_fleet *fleet, overlap_plan plan, size_t shift, second_input second);

/* Six threads, which are dealt to the fleets, each sum many slices of one array of i32. A slice has
 * at most `items`, and starts and ends at a random multiple of `grain`. If those are equal, all the
 * slices are the same. */
size_t sum_slices(clf_fleet **fleets, unsigned count, overlap_plan plan, size_t items,
                  size_t grain);

#endif
