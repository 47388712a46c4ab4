/* What a launch of a kernel touches, for any tile along one dimension of its range.
 *
 * That dimension is divided into units of equal size, but for the last. A tile is consecutive
 * units. Offsets are bytes from the start of an array, and may lie outside it. */
#ifndef CLF_ANALYSIS_FOOTPRINT_H
#define CLF_ANALYSIS_FOOTPRINT_H

#include "analysis/slice.h"
#include "plan/box.h"

/* No offset is further from 0 than this. One that is so far stands for any that is further. */
#define CLF_FAR ((int64_t)1 << 59)

typedef struct {
    const void *value; /* NULL unless the parameter is a value. */
    size_t bytes;      /* Of the value, or of local memory. */
    bool is_null;      /* It is an array, and none is given. */
} clf_call_argument;

/* All of a launch that its addresses can depend on. */
typedef struct {
    unsigned dimensions;
    size_t global[3], offset[3]; /* No size is 0. Past the last dimension they are 1 and 0. */
    size_t local[3];             /* Zeros if no slice sees groups, and any size will do. */
    unsigned argument_count;
    const clf_call_argument *arguments;

    /* What the devices may run, which differs where their compilers' macros do. */
    unsigned slice_count;
    const clf_slice *const *slices;
    const size_t *const *locals; /* For each slice, three sizes in place of `local`. Or NULL. */
} clf_call;

typedef struct {
    unsigned axis;
    size_t unit; /* In work-items: a multiple of the local size, if there is one. */
} clf_cut;

typedef struct {
    int64_t begin, end;
} clf_byte_span;

/* How all the writes to some bytes can be made to a private copy, which is merged later. */
typedef struct {
    clf_atomic atomic; /* With CLF_ATOMIC_OTHER they are plain stores of `constant`. */
    unsigned bytes;    /* Of each, which is aligned to that. It is 0 if there is no such way. */
    uint64_t constant;
} clf_merging;

/* Bytes that each of some units may touch. For unit `u` they lie within `hull`, and within `span`
 * moved by `u * slope`. If there is a pitch, they also lie less than `run` past
 * `phase + u * slope`, modulo the pitch. */
typedef struct {
    unsigned parameter;
    bool reads, writes;
    bool is_opaque;  /* Its address depends on data, or on arithmetic that was not followed. */
    bool is_certain; /* Both ends of the hull really are touched. */
    clf_merging merging;
    clf_range units;
    int64_t slope, pitch, phase, run;
    clf_byte_span span, hull;
    /* Its least step along each dimension of the range, and then in any loop. 0 if it has none. */
    uint64_t strides[4];
} clf_touch;

/* Bytes that the launch as a whole is sure to write, if its devices all run that slice. */
typedef struct {
    unsigned parameter, slice;
    clf_byte_box box;
} clf_sure_write;

/* How the kernel keeps within its local memory. Overruns are the most bytes past either end, and
 * sets have a bit for each object. */
typedef struct {
    uint64_t possible_overrun, maybe_overrun_set;

    /* These go by accesses that are sure to be made. */
    struct clf_sure_local_use {
        uint64_t overrun;
        uint64_t spanned_set; /* One access spans most of the object. */
        bool does_harm;       /* It writes outside, or reads far outside. */
    } sure;
} clf_local_use;

typedef struct {
    clf_cut cut;
    size_t unit_count;

    /* If it is set, this phrase says why nothing else here is known. */
    const char *obstacle;

    /* A read of bytes that the same work-item has surely written before is left out. */
    size_t touch_count, sure_count;
    clf_touch *touches;
    clf_sure_write *sure_writes;

    uint64_t rounds; /* The most rounds of all loops that a work-item can run. */
    clf_local_use local;

    /* If not 0, units that are so many times as large would follow the kernel's divisions. */
    size_t period;
} clf_footprint;

/* Fills in the footprint, which is cleared whatever happens. Its work is bounded. */
void clf_footprint_find(const clf_call *call, clf_cut cut, clf_footprint *footprint);
void clf_footprint_clear(clf_footprint *footprint);

#endif
