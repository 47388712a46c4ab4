/* What a filter's kernels know of their pass. The host and the kernels both compile this file. */
#ifndef CLF_OPS_FILTER_FRAME_H
#define CLF_OPS_FILTER_FRAME_H

#ifdef __OPENCL_VERSION__
typedef long clf_index;
#else
#include <stdint.h>
typedef int64_t clf_index;
#endif

/* Rows are numbered through the planes, from the top of the plane in which the pass starts. */
typedef struct {
    /* Its first bytes are the constant border's value, of the input's type. A long would need
     * padding at the struct's end, which Mesa leaves out of an argument's size. */
    int outside[2];
    int height, width, channels;
    int depth, layers; /* A volume has so many places along z, and so many planes at each. */
    int plane;         /* Of its volume, in which the pass starts. */
    int border_z, border_y, border_x; /* Each is a clf_border. */
    int radius_y, radius_x;
    int first, end;     /* The rows to make. */
    int output_skip;    /* The rows of the output's buffer before `first`. */
    int piece_rows[3];  /* The first row of each piece of the input; INT_MAX past the last piece. */
    int piece_skips[3]; /* The rows of the input's buffer between its start and each piece. */
    int strips, bands;  /* Work is cut into this many across a row, and down each plane. */
    int strip_width, band_rows;
    int anchor;  /* Bands start at multiples of this many rows from the top of a plane. */
    int parts;   /* All the bands of all the strips. */
    int counter; /* The one with which a CPU's cores share out the parts. */
    int numbers; /* The byte of the task's constants at which the stage's start. */
    int bypass;  /* Whether the output is too large to be worth keeping in the cache. */
} clf_frame;

/* The most values that a formula reads. */
#define CLF_MAX_SOURCES 8

/* Of `offsets` and `pieces`, each source has one, and the last is the output's. */
typedef struct {
    clf_index first, count; /* The elements to make, as indices in the whole array. */
    clf_index offsets[CLF_MAX_SOURCES + 1]; /* From the start of a piece to the first element. */
    int pieces;                             /* Two bits for each. */
    int part_width, counter, numbers;
} clf_formula_frame;

/* The most elements that a work-group copies between an array and a block. */
#define CLF_BLOCK_SEGMENT 16384

typedef struct {
    clf_index run, rows, layers;  /* The box, whose slices follow from the range. */
    clf_index offset, pitches[3]; /* Where it is in the block's buffer. */
    clf_index counter_count;
    int scatters;  /* It goes from the block to the array. */
    int is_packed; /* The array is only this box. */
} clf_block_frame;

#endif
