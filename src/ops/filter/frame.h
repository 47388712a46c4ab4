/* What a filter's kernels know of their pass. The host and the kernels both compile this file. */
#ifndef CLF_OPS_FILTER_FRAME_H
#define CLF_OPS_FILTER_FRAME_H

/* Rows are numbered through the planes, from the top of the plane in which the pass starts. */
typedef struct {
    int height, width, channels;
    int depth, layers; /* A volume has so many places along z, and so many planes at each. */
    int plane;         /* Of its volume, in which the pass starts. */
    int border;        /* A clf_border. */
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

#endif
