/* Stripes are a run of bytes that recurs at a fixed pitch, over some span. Unlike a box, they can
 * be cut anywhere. Two of one pitch are compared in a few operations, however many rows they have.
 */
#ifndef CLF_PLAN_STRIPES_H
#define CLF_PLAN_STRIPES_H

#include "plan/box.h"

/* A byte of the span belongs if it is less than `run` past `phase`, modulo `pitch`. If all bytes
 * belong, or none does, the pitch is 1. */
typedef struct {
    clf_range span;
    size_t pitch, phase, run;
} clf_stripes;

static inline clf_stripes clf_stripes_solid(clf_range span) {
    return (clf_stripes){span, .pitch = 1, .run = 1};
}

static inline bool clf_stripes_have_gaps(const clf_stripes *stripes) {
    return stripes->pitch > 1;
}

/* The rest of the span. */
clf_stripes clf_stripes_invert(clf_stripes stripes);

/* What the stripes would be over another span, which is then cut down to the first and the last
 * byte that belong. It is empty if none does. */
clf_stripes clf_stripes_over(clf_stripes stripes, clf_range span);

size_t clf_stripes_size(const clf_stripes *stripes);

/* Takes the next stripes of a box, after its first `*done` bytes, and adds their size to that.
 * Returns false at the box's end. */
bool clf_stripes_from_box(const clf_byte_box *box, size_t *done, clf_stripes *next);

/* Takes the first box from stripes that clf_stripes_over has cut down. It has all their whole runs,
 * unless the span starts within a run. Returns false if they are empty. */
bool clf_stripes_take_box(clf_stripes *stripes, clf_byte_box *box);

/* The bytes that two stripes have in common. It starts as zeros, but for those two. */
typedef struct {
    clf_stripes a, b;
    size_t at;
    bool has_first;
} clf_intersection;

/* Finds the next part of it, or returns false. There are two at most, unless the pitches differ. */
bool clf_intersection_next(clf_intersection *both, clf_stripes *part);

#endif
