/* Stripes describe a set of bytes over some span: a run that recurs at a fixed pitch. Boxes and
 * sets are compared by sweeping along both, stripes by stripes. That takes a few comparisons,
 * however many rows they have, unless their pitches differ. */
#ifndef CLF_PLAN_STRIPES_H
#define CLF_PLAN_STRIPES_H

#include "plan/box.h"

/* A byte of the span belongs if it is less than `run` past `phase`, modulo `pitch`. If all bytes
 * belong, or none does, the pitch is 1. */
typedef struct {
    clf_range span;
    size_t pitch, phase, run;
} clf_stripes;

static inline clf_stripes clf_stripes_plain(clf_range span, bool all_belong) {
    return (clf_stripes){span, .pitch = 1, .run = all_belong};
}

/* The rest of its span. */
static inline clf_stripes clf_stripes_invert(clf_stripes stripes) {
    size_t phase = stripes.phase + stripes.run;
    stripes.phase = phase < stripes.pitch ? phase : phase - stripes.pitch;
    stripes.run = stripes.pitch - stripes.run;
    return stripes;
}

/* A simplified box, from byte `at` for as far as its stripes stay the same. */
clf_stripes clf_stripes_of_box(const clf_byte_box *box, size_t at);

/* The bytes that belong to both, whose spans start together. The result's span starts there too,
 * and goes as far as it can. */
clf_stripes clf_stripes_meet(clf_stripes a, clf_stripes b);

/* Cuts the span down to the first and the last byte that belong, so that it is empty if none does.
 */
clf_stripes clf_stripes_trim(clf_stripes stripes);

/* The first box of trimmed stripes that are not empty. It is all of them, unless their span cuts a
 * run short. */
clf_byte_box clf_stripes_first_box(clf_stripes stripes);

#endif
