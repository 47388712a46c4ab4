/* Whether a launch can be split, along which dimension, and at which places. */
#ifndef CLF_ANALYSIS_VERDICT_H
#define CLF_ANALYSIS_VERDICT_H

#include "analysis/arrays.h"

typedef struct {
    clf_call call; /* It has no slices if the kernel can't be analysed. */
    const clf_pointer_facts *pointers;
    unsigned array_count;
    const clf_array_facts *arrays;

    size_t room;       /* The most that a device can hold, or 0 if that is not to count. */
    bool prefers_runs; /* Since a buffer that spans gaps may not fit, or would keep a file whole. */

    size_t grains[3]; /* A cut along each dimension falls on a multiple of this. */
    unsigned axis;    /* The dimension that is tried first, and that declarations are for. */
    bool keeps_axis;  /* Others are tried only if that one is not safe. */
    bool trusts;
    bool must_run_whole;
} clf_launch_facts;

typedef struct {
    /* Unless it is split, the one unit is the whole range. */
    bool is_split;
    clf_cut cut;
    size_t unit_count;

    /* Why it is not split, if that is not for lack of units: the footprint's obstacle, or a
     * conflict in an array. */
    const char *obstacle;
    clf_conflict conflict;
    unsigned culprit;

    bool is_analysed; /* Without that, the next three are not known. */
    uint64_t rounds;
    bool surely_overruns_local;
    int null_parameter; /* One that is NULL and is sure to be followed, or -1. */

    unsigned array_count;
    clf_array_verdict arrays[];
} clf_verdict;

/* Returns NULL if memory runs out. */
clf_verdict *clf_verdict_find(const clf_launch_facts *facts);
void clf_verdict_free(clf_verdict *verdict);

/* Sets the largest local size, of at most `most` work-items, that divides the range and keeps the
 * kernel within its local memory. Returns false if that can't be told. */
bool clf_choose_local_size(const clf_call *call, size_t most, size_t local[3]);

#endif
