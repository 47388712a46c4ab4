/* What a filter's kernels know of their tile. The host and the kernels both compile this file. */
#ifndef CLF_OPS_FRAME_H
#define CLF_OPS_FRAME_H

/* Rows are numbered through the planes, from the top of the plane in which the tile starts. */
typedef struct {
    int height, width, channels;
    int border; /* A clf_border. */
    int radius_y, radius_x;
    int first, end;    /* The rows to make. */
    int piece_rows[3]; /* The first row of each piece of the input; INT_MAX past the last piece. */
    int strips, bands; /* Work is cut into this many across a row, and down each plane. */
    int strip_width, band_rows;
} clf_frame;

#endif
