/* From a footprint, which goes by the kernel's parameters, to the partition of each array. */
#ifndef CLF_ANALYSIS_ARRAYS_H
#define CLF_ANALYSIS_ARRAYS_H

#include "analysis/tracks.h"
#include "plan/pattern.h"

/* One buffer, which parameters that share memory have together. With planes, one plane of it. */
typedef struct {
    size_t bytes;
    bool is_output;   /* What is written to it is kept. */
    bool is_replaced; /* It is an output that starts as zeros, or as another array. */
    bool has_planes;
    bool serves_planes; /* The launch has planes, and they all use this. */
    bool is_constant;   /* It is in constant memory, and so is always whole. */
    bool is_shiftable;  /* Its buffer can have room before it. */

    /* If not 0, it is better to run whole than to merge more of it than this. */
    size_t most_merged;

    /* What is declared: a pattern if that has a stride, or a sum of integers of so many bytes. */
    clf_pattern pattern;
    size_t summed_bytes;
} clf_array_facts;

/* Where a parameter points. */
typedef struct {
    int array;            /* Or -1. */
    size_t offset, bytes; /* Of its own part of that. */
} clf_pointer_facts;

typedef struct {
    clf_partition partition;
    clf_conflict conflict;
    bool is_inferred;    /* The partition is from the footprint, not a declaration or a guess. */
    bool is_unconfirmed; /* It has a declaration that the footprint does not bear out. */

    /* What the footprint says. */
    bool is_stored_to, can_merge, may_overrun;
    bool surely_overruns; /* It is written outside, or read too far outside for a pad. */
    clf_touch overrun;    /* By this. */
} clf_array_verdict;

typedef struct {
    const clf_call *call;
    const clf_pointer_facts *pointers; /* For each of the call's arguments. */
    const clf_footprint *footprint;
    size_t room;   /* The most that a device can hold, or 0 if that is not to count. */
    bool trusts;   /* An unconfirmed declaration takes the place of the footprint. */
    bool is_split; /* Otherwise the launch, or each plane, is one tile. */
} clf_partitioning;

/* Returns false if memory runs out. Either way `partition.touches` must be freed. */
bool clf_partition_array(const clf_partitioning *job, int array, const clf_array_facts *facts,
                         clf_array_verdict *verdict);

#endif
