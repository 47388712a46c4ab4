/* The very values that a form takes on an exact path, as against bounds on them. */
#ifndef CLF_ANALYSIS_LATTICE_H
#define CLF_ANALYSIS_LATTICE_H

#include "analysis/interpreter.h"

/* `first`, plus any sum of a multiple of each stride that is less than its count. */
typedef struct {
    clf_bounds bounds; /* `first` is the least. */
    unsigned axis_count;
    struct clf_lattice_axis {
        uint64_t stride, count;
    } axes[CLF_MAX_TERMS]; /* By ascending stride. */
} clf_lattice;

/* Returns false if they are not known, are no lattice, or are further from 0 than CLF_FAR. */
bool clf_lattice_of(clf_interpreter *run, const clf_form *form, clf_lattice *lattice);

/* A box within the runs of `bytes` that start at the lattice's points, which must not be negative.
 * It has them all, unless they are too irregular. */
clf_byte_box clf_lattice_box(const clf_lattice *lattice, size_t bytes);

#endif
