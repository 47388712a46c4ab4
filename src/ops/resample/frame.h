/* What the kernels of a resampling know. The host and the kernels both compile this file. */
#ifndef CLF_OPS_RESAMPLE_FRAME_H
#define CLF_OPS_RESAMPLE_FRAME_H

#define CLF_RESAMPLED_AXES 8

/* Blocks are cut along so many of the first axes, which is what a panel can describe. */
#define CLF_CUT_AXES 4

/* Coordinates beyond this give the constant. Up to it, folding them is exact enough. */
#define CLF_FARTHEST 0x1p40

#define CLF_PREFILTER_STAGES 2
#define CLF_PREFILTER_WEIGHTS 16

/* Consecutive places along an axis. They may go on from its end to its start. */
typedef struct {
    int start, count;
} clf_stretch;

/* A block's *patch* is a copy of what it needs of the source, in scratch memory. For a prefilter it
 * has a margin, and lies on axes that are longer by the mapping's `pad` at each end. */
typedef struct {
    clf_stretch made[CLF_CUT_AXES];  /* Of the output. */
    clf_stretch piece[CLF_CUT_AXES]; /* Of the source: the pass's panel. */
    clf_stretch patch[CLF_CUT_AXES];
    int reads_patch;
    int bypasses; /* The output is too large to be worth keeping in the cache. */
} clf_block_place;

/* The task's constants. Its stretches are for the axes that are not cut. */
typedef struct {
    double matrix[CLF_RESAMPLED_AXES][CLF_RESAMPLED_AXES];
    double shift[CLF_RESAMPLED_AXES], offset[CLF_RESAMPLED_AXES];
    double constant_value;
    double weights[CLF_PREFILTER_STAGES][CLF_PREFILTER_WEIGHTS]; /* From the middle one out. */
    clf_stretch made[CLF_RESAMPLED_AXES], piece[CLF_RESAMPLED_AXES], patch[CLF_RESAMPLED_AXES];
    int lengths[CLF_RESAMPLED_AXES]; /* Of the whole source. */
    int border, ends_at_middles;     /* As in clf_resampling. */
    int reach; /* How far from its coordinates an element of the output may look. */
    int pad;
    /* A bit for each *short* axis. A margin would be most of its patch, so the patch has just the
     * whole axis, and the prefilter and the taps apply the border themselves. */
    int short_axes;
} clf_mapping;

/* One stage of a prefilter, on a patch's elements `first` to `end`. */
typedef struct {
    int stage, radius;
    int pitch; /* Between the elements that it weighs. */
    int first, end;
    int axis, spacing; /* For a short axis: which it is, and the pitch in its places. */
} clf_prefilter_frame;

#endif
