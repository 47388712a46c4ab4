/* Which choice of knobs to try next.
 *
 * Each candidate costs a build, so this is a coordinate descent. It tries the default and the
 * knobs' guesses, and then changes one knob of the best choice so far, to the nearest values first.
 */
#ifndef CLF_PLAN_SEARCH_H
#define CLF_PLAN_SEARCH_H

#include "plan/knobs.h"

#define CLF_MAX_CANDIDATES 256

/* A candidate becomes the best if it takes less than this fraction of the best's time. */
#define CLF_SEARCH_MARGIN 0.985

typedef struct {
    const clf_knobs *knobs;
    unsigned count, best;
    unsigned last_gainer; /* The knob whose change last gave a gain. It is varied first. */
    struct {
        clf_choice choice;
        double cost; /* Its time, as a multiple of the first choice's. */
    } tried[CLF_MAX_CANDIDATES];
} clf_search;

void clf_search_start(clf_search *search, const clf_knobs *knobs, const clf_choice *first);

/* Returns false if nothing is left that is worth trying. */
bool clf_search_next(const clf_search *search, clf_choice *next);

/* Records a result, and returns whether the choice is now the best. `ratio` is its time divided by
 * that of the best so far, or INFINITY if it was rejected. NAN means that it does not fit the
 * device, and the search may still try that knob's further values.
 */
bool clf_search_tell(clf_search *search, const clf_choice *choice, double ratio);

#endif
