/* What is soaked: the library, or the platform. Each defines these, in a program of its own, since
 * the platform's fleet never closes, and so would hide what the library's leaves behind. */
#ifndef TESTS_SOAK_SUBJECT_H
#define TESTS_SOAK_SUBJECT_H

#include "gauges.h"
#include "workloads.h"

typedef struct {
    const char *name;
    workload_runner *run;
    size_t percent;
    _Atomic size_t runs, clean;
} weighted_workload;

/* It ends with one that has no name. */
extern weighted_workload workloads[];

/* How much each gauge may grow, for pools, which are bounded but reach their bounds by chance. */
extern const reading slack;

/* Returns the fleet that all threads share. */
clf_fleet *open_subject(void);

void close_subject(clf_fleet *fleet);

#endif
