/* A check's experiments: the unsplit run, and runs in many small tiles that are compared with it.
 */
#ifndef CLF_KERNEL_SWEEP_H
#define CLF_KERNEL_SWEEP_H

#include "kernel/rig.h"

typedef enum {
    CLF_FAULT_NONE,
    CLF_FAULT_WRONG,   /* A tile left another value than the unsplit run. */
    CLF_FAULT_STRAY,   /* A tile wrote outside its region. */
    CLF_FAULT_CHANGED, /* The kernel wrote an input. */
} clf_fault_kind;

typedef struct {
    clf_fault_kind kind;
    const clf_rig_array *array;
    size_t byte;             /* Where the first wrong number starts, in the plane. */
    double actual, expected; /* That number, if it is CLF_FAULT_WRONG. */
} clf_fault;

/* For each array, what tiles are given of it. A stride of 0 gives them all of it. */
typedef struct {
    clf_pattern patterns[CLF_MAX_ARRAYS];
    size_t tiles; /* About how many. */
} clf_trial;

/* Runs the rig's items at once. The first time this sets what is expected, and later it compares.
 */
clf_fault clf_run_unsplit(clf_rig *rig, bool compares);

/* Returns the first fault. After an error of the rig's there is none. */
clf_fault clf_sweep(clf_rig *rig, const clf_trial *trial);

#endif
