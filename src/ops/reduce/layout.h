/* What the host and the reductions' kernels agree on. Both compile this file.
 * No frame ends in padding, which rusticl 22 leaves out of an argument's size. */
#ifndef CLF_OPS_REDUCE_LAYOUT_H
#define CLF_OPS_REDUCE_LAYOUT_H

#ifdef __OPENCL_VERSION__
typedef long clf_long;
typedef ulong clf_key_value;
#else
#include <stdint.h>
typedef int64_t clf_long;
typedef uint64_t clf_key_value;
#endif

#define CLF_BLOCK_BYTES 16384

/* The elements that a pass works on. */
typedef struct {
    clf_long offset; /* From the start of the tile's data in the buffer. */
    clf_long count;
    clf_long index; /* The first one's, in the whole array. */
} clf_stretch;

/* A record is the statistics of some elements, as 64-bit words. An extreme is its rank, which is
 * lower for a better one, and then its place. All other words are added to merge two records. */
enum {
    CLF_WORD_LEAST = 0,
    CLF_WORD_MOST = 2,
    CLF_WORD_COUNT = 4, /* Of floats. */
    CLF_WORD_PLUS_INFINITE,
    CLF_WORD_MINUS_INFINITE, /* A NaN counts as both. */
    CLF_WORD_SUM,            /* Its digits in base 2^32, and then those of the sum of squares. */
};

typedef struct {
    clf_stretch stretch;
    int records;
    short locates;   /* A bit for each extreme whose index is wanted. */
    short continues; /* The merged record is added to, and not replaced. */
} clf_summary_frame;

/* A histogram counts the keys from `first` to `last`. A bin is guessed from the element's distance
 * past `first`, times `scale`, plus `bias`. If `scale` is 0, it is found by bisection. */
typedef struct {
    clf_stretch stretch;
    clf_key_value first, last;
    float scale, bias;
    int bins;
    int table;    /* The word of the constants at which the first key of each bin is listed. */
    int copies;   /* Of the counters, so that equal elements do not all wait for one. */
    int exponent; /* A distance between floats is first multiplied by 2 to this power, twice. */
} clf_histogram_frame;

/* The words that describe a range of keys. Its first counter is for the keys below it, and each of
 * the next takes 2^shift keys. */
enum {
    CLF_RANGE_FIRST,
    CLF_RANGE_SPAN, /* From the first key to the last. */
    CLF_RANGE_SHIFT,
    CLF_RANGE_COUNTER,
    CLF_RANGE_WORDS
};

/* For a user's operator. The tile is blocks `first` to `end` of the array. */
typedef struct {
    clf_stretch stretch;
    clf_long first, end;
    clf_long span; /* The blocks in each node that a climb starts from. */
    clf_long is_all;
} clf_tree_frame;

/* For a reduction along an axis. The tile is `lines` lines, of which it makes `width` results each.
 */
typedef struct {
    clf_long length, span, inner;
    clf_long first_line, lines, width;
    clf_long batch;
} clf_along_frame;

/* The leaves of the tree are runs of this many bytes. */
#define CLF_RUN_BYTES 64

/* The levels of the tree that one pass climbs join this many nodes. */
#define CLF_CLIMB 16

#endif
