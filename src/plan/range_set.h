/* A set of ranges: the steps of a job that are to be run again, for one. */
#ifndef CLF_PLAN_RANGE_SET_H
#define CLF_PLAN_RANGE_SET_H

#include "plan/range.h"

/* All zeros is the empty set. */
typedef struct {
    clf_range *ranges; /* Ascending, with gaps between them. */
    size_t count, capacity;
} clf_range_set;

/* These return false, and change nothing, if memory runs out. */
bool clf_range_set_add(clf_range_set *set, clf_range range);
bool clf_range_set_remove(clf_range_set *set, clf_range range);

/* The first stretch of `within` that is in the set, or that is not. Empty if there is none. */
clf_range clf_range_set_first(const clf_range_set *set, clf_range within);
clf_range clf_range_set_first_gap(const clf_range_set *set, clf_range within);

void clf_range_set_clear(clf_range_set *set);

#endif
