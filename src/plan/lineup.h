/* Which devices a job starts on: one alone, or a team. Paces promise what a team should do, but
 * devices get in each other's way, so what counts is how long each line-up has really taken. */
#ifndef CLF_PLAN_LINEUP_H
#define CLF_PLAN_LINEUP_H

#include "plan/pace.h"

#include <stdbool.h>

/* The first tiles of a job can be far cheaper than the rest, so no reserve is called on their word.
 */
#define CLF_LEAST_PATIENCE 5e-3

/* A first run pays for what drivers put off, so a time is believed only after this many. */
#define CLF_TRIALS 2

/* A device may have been slow only for a while, so its time is doubted after this many jobs. */
#define CLF_STALE_JOBS 500

/* What earlier jobs of the kind say of this one. It is all zeros if there were none. */
typedef struct {
    double seconds;
    unsigned runs;   /* They count as one while the record is in doubt. */
    unsigned passed; /* The jobs since the last of those. */
    double latest;   /* The time of that one. */
    unsigned timed;  /* The runs, in doubt or not. */
} clf_experience;

typedef struct {
    clf_nominal nominal;  /* With the whole job as its one step. */
    double start;         /* The seconds that it should take to get ready. */
    clf_experience pace;  /* The time that it would be busy for if it had the whole job. */
    clf_experience alone; /* Of jobs that started on it alone, from start to end. */
    bool is_gpu;          /* It is then measured in the end, however slow it is guessed to be. */

    double seconds;    /* Its pace, or a guess at it, or 0 if nothing is known of any. */
    double part;       /* Of the work of a team of all, relative to the others. */
    bool able, chosen; /* The first is the caller's to set. */
} clf_candidate;

/* Sets each one's `seconds`, and chooses at most `most` that promise to do best together. Returns
 * the time that they promise, or 0 if nothing is known. At least one must be able. */
double clf_lineup_team(clf_candidate *candidates, unsigned count, size_t most);

/* Keeps that choice, whose record is `team`, or else chooses one device alone. Now and then it
 * tries a line-up that may be the better. Returns the time to expect, or 0 if nothing is known. */
double clf_lineup_settle(clf_candidate *candidates, unsigned count, double promised,
                         clf_experience team);

/* For a job on resident arrays, where to try a line-up is to move the data. `weights` has each
 * device's part of the arrays, or zeros, and `regret` the time lost by leaving them so. They are
 * divided anew once that is more than `moving`, the seconds that it takes. Those with a weight are
 * then chosen. Returns as clf_lineup_settle does. */
double clf_lineup_anchor(clf_candidate *candidates, unsigned count, size_t most, double moving,
                         double *weights, double *regret);

/* Whether a device that is not chosen would be worth having for a job that takes `seconds` without
 * it, if it were ready. A GPU that has not been measured may be. */
bool clf_lineup_misses(const clf_candidate *candidate, double seconds);

#endif
