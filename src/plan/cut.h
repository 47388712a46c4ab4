/* One axis of an array, cut into parts that can each be filtered as if it were the whole axis.
 *
 * A part is worked on with its halo. Where that meets the array's edge, the border applies as
 * usual. At its other ends the border gives wrong values, which stay within the halo. */
#ifndef CLF_PLAN_CUT_H
#define CLF_PLAN_CUT_H

#include "plan/range.h"

typedef struct {
    size_t length, halo;
    size_t anchor; /* Each element keeps its index modulo this, since a sum's grouping may follow
                      it. */
    bool wraps;
    size_t own; /* The length of a part without its halo: a multiple of the anchor, or all. */
} clf_cut;

typedef struct {
    clf_range own;
    /* What it is made from, in order. Under wrap, a part at one edge takes in the other too. The
     * second may be empty. */
    clf_range pieces[2];
    size_t extent; /* Of the pieces together. */
    size_t skip;   /* The elements of the pieces that come before its own. */
} clf_cut_part;

static inline size_t clf_cut_count(const clf_cut *cut) {
    return clf_divide_up(cut->length, cut->own);
}

/* No part has a greater extent. */
size_t clf_cut_extent(const clf_cut *cut);

clf_cut_part clf_cut_find(const clf_cut *cut, size_t index);

/* The cut with parts half as long, or the same if they can't be shorter. */
clf_cut clf_cut_halve(const clf_cut *cut);

#endif
