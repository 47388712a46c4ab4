/* Which jobs must wait for each other. */
#ifndef CLF_PLAN_ORDER_H
#define CLF_PLAN_ORDER_H

#include "plan/range.h"

/* A job's use of an array. The range is one of host addresses, so that two arrays which wrap the
 * same memory are ordered too. */
typedef struct {
    clf_range addresses;
    bool exclusive; /* It writes, or moves a stream. */
} clf_use;

static inline bool clf_uses_conflict(const clf_use *a, unsigned a_count, const clf_use *b,
                                     unsigned b_count) {
    for (unsigned i = 0; i < a_count; i++)
        for (unsigned j = 0; j < b_count; j++)
            if ((a[i].exclusive || b[j].exclusive) &&
                clf_range_overlaps(a[i].addresses, b[j].addresses))
                return true;
    return false;
}

#endif
