/* Which devices a job starts on: one alone, or several. Their paces predict what several should do
 * together, but devices get in each other's way, so what counts is how long each device set has
 * really taken. */
#ifndef CLF_PLAN_DEVICE_SET_H
#define CLF_PLAN_DEVICE_SET_H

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
    unsigned runs;   /* This is 1 while the times are in doubt. */
    unsigned passed; /* The jobs since the last of those. */
    double latest;   /* The time of that one. */
    unsigned timed;  /* The runs, in doubt or not. */
} clf_estimate;

typedef struct {
    clf_nominal nominal; /* With the whole job as its one step. */
    double start;        /* The seconds that it should take to get ready. */
    clf_estimate pace;   /* The time that it would be busy for if it had the whole job. */
    clf_estimate alone;  /* Of jobs that started on it alone, from start to end. */
    bool is_gpu;         /* It is then measured in the end, however slow it is guessed to be. */

    double seconds;    /* Its pace, or a guess at it, or 0 if nothing is known of any. */
    double part;       /* Of a job that all devices share, relative to the others. */
    bool able, chosen; /* The first is the caller's to set. */
} clf_candidate;

/* Sets each one's `seconds`, and chooses at most `most` that promise to do best together. Returns
 * the time that they promise, or 0 if nothing is known. At least one must be able. */
double clf_device_set_propose(clf_candidate *candidates, unsigned count, size_t most);

/* Keeps that choice, whose earlier times are `together`, or else chooses one device alone. Now and
 * then it tries a device set that may be the better. Returns the time to expect, or 0 if nothing is
 * known.
 */
double clf_device_set_decide(clf_candidate *candidates, unsigned count, double promised,
                             clf_estimate together);

/* For a job on resident arrays, where to try a device set is to move the data. `weights` has each
 * device's part of the arrays, or zeros, and `regret` the time lost by leaving them so. They are
 * divided anew once that is more than `moving`, the seconds that it takes. Those with a weight are
 * then chosen. Returns as clf_device_set_decide does. */
double clf_device_set_divide(clf_candidate *candidates, unsigned count, size_t most, double moving,
                             double *weights, double *regret);

/* Whether a device that is not chosen would be worth having for a job that takes `seconds` without
 * it, if it were ready. A GPU that has not been measured may be. */
bool clf_device_set_misses(const clf_candidate *candidate, double seconds);

#endif
