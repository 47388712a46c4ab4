/* How the roots of a band's forest are counted. The host and the kernels both compile this file. */
#ifndef CLF_OPS_SEGMENT_COUNTS_H
#define CLF_OPS_SEGMENT_COUNTS_H

/* The chunks in a group, whose counts one work-item sums. */
#define CLF_GROUP_CHUNKS 1024

/* In a root, and in its number: its set has a seed, or a marker. */
#define CLF_IS_SEEDED 0x40000000U

/* A tile has a count for each chunk, then one for each group, and then one for each band. */
typedef struct {
    int chunks, groups; /* Of each band. */
    int levels[2];      /* Where the groups' counts start, and the bands'. */
} clf_count_frame;

/* Each band has `count` numbers, at `from`. Each `run` of them become their running sum, and add a
 * total at `to`. */
typedef struct {
    int count, run, from, to;
} clf_scan_frame;

#endif
