/* A sample as the analysis takes it. */
#ifndef TESTS_ANALYSIS_ANALYSED_H
#define TESTS_ANALYSIS_ANALYSED_H

#include "analysis/footprint.h"
#include "kernel/slices.h"
#include "samples.h"

/* It points into itself and into its sample, and so must not move. */
typedef struct {
    clf_slices slices;
    clf_call_argument arguments[FIRST_LOCAL_VARIABLE];
    clf_call call;
} analysed;

/* Runs clang and the slicer, and no driver's compiler. Returns false if it printed an obstacle. */
bool slice_sample(clf_fleet *fleet, const sample *s, analysed *a);

/* Describes the sample's present launch in `a->call`. */
void describe_call(const sample *s, analysed *a);

#endif
