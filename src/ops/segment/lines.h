/* What the distance's kernels know of their pass. The host compiles this file too. */
#ifndef CLF_OPS_SEGMENT_LINES_H
#define CLF_OPS_SEGMENT_LINES_H

#ifndef __OPENCL_VERSION__
#include "ops/segment/band.h"
#endif

/* Each pass of a GPU's search has this many times the places of the one before. */
#define CLF_SEARCH_FACTOR 32

typedef struct {
    clf_band_frame tile;
    int elements;    /* In the largest band. */
    int axis;        /* That the pass's lines go along. */
    int stride;      /* Between the places that a GPU's pass searches for. */
    int is_guided;   /* An earlier pass has searched those lines. */
    int lines_each;  /* That a CPU's work-item takes. */
    int spare;       /* The entries of the last scratch that each band has. */
    int has_outside; /* Other bands have some of the volume. */
} clf_line_frame;

#endif
