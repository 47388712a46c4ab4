/* What a product's kernels know of their pass. The host and the kernels both compile this file. */
#ifndef CLF_OPS_MATMUL_FRAME_H
#define CLF_OPS_MATMUL_FRAME_H

/* An element of C takes its terms in runs of so many. Each run is summed in order from zero, and
 * then added to C. This decides the result's bits: longer runs lose accuracy, and shorter ones go
 * to C more often. */
#define CLF_RUN 1024

/* The terms of a strip of B that a CPU packs together. */
#define CLF_PACKED_TERMS 16

/* The vectors of C that a work-item folds. A CPU, which has vectors, pays much for each work-item.
 */
#define CLF_FOLDS(components) ((components) > 1 ? 64 : 1)

/* The most rows or columns of the thin factor that a work-item takes, in a CPU's thin product. */
#define CLF_THIN_SIDE 64

/* The most bytes of a line of the long factor that it sweeps. */
#define CLF_SWEPT_BYTES 4096

/* The work-group that folds on a GPU. */
#define CLF_FOLD_GROUP 64

/* A pass multiplies an m x k panel of A by a k x n panel of B. It starts at a run's start, or lies
 * within one run. Unless it leaves its sums, only a CPU's has more than one. */
typedef struct {
    int m, n, k;
    int down, across;  /* The blocks of C. Each is a work-group's, or on a CPU a work-item's. */
    int rows, columns; /* In a block. */
    int is_first;      /* No run has been added to C yet, so beta is still to be applied. */

    /* Each run has work-groups of its own, and leaves its m x n sums for `fold` to add to C. */
    int leaves;
    int resumes; /* The sums start as the last pass left them. */
} clf_product_frame;

#endif
