/* What a general kernel knows of its pass: all that a specialized one has built in. The host and
 * the kernels both compile this file, after frame.h. */
#ifndef CLF_OPS_FILTER_GENERAL_FRAME_H
#define CLF_OPS_FILTER_GENERAL_FRAME_H

/* A fold along one axis, and the order in which the specialized kernel takes its taps. That makes
 * `sharing` windows together. It folds `head` of the taps that they have in common, and then the
 * rest of those in batches. */
typedef struct {
    int sharing, head, batch;
} clf_fold_order;

/* Each is a REAL, in its first bytes. */
typedef struct {
    int scale[2];   /* Of the terms. */
    int divisor[2]; /* Of their sum. */
    int inverse[2]; /* Of that. */
} clf_mean_numbers;

typedef struct {
    clf_frame frame;
    int size[3], before[3]; /* Along z, y and x. */
    int line;               /* The elements from one row of a tile to the next. */
    int workspace;          /* The elements of the spare buffer that a work-group has. */
    int goes_down_first;    /* For a window that takes one pass down and one along. */
    union {
        struct {
            clf_fold_order down, along;
            int is_split; /* A box takes the mean after its first pass too. */
            clf_mean_numbers means[2];
        } folds;
        struct {
            int mirrored[3], relative, scaled, batch, skips_zeros;
        } terms;
        struct {
            int members, chords, rank;
        } footprint;
    } of;
} clf_general_frame;

#endif
