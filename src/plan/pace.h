/* How fast one device is going in one job, transfers included. A pace is seconds for each step. */
#ifndef CLF_PLAN_PACE_H
#define CLF_PLAN_PACE_H

#include "base/sizes.h"

/* It starts as zeros. */
typedef struct {
    double prior; /* From earlier jobs, or 0. */

    unsigned tiles; /* Under way, with these steps in all. */
    size_t steps;
    double since; /* When a tile last ended, or the first of those under way began. */

    double done, busy;               /* The steps that it has run, and the time that they took. */
    double recent_done, recent_busy; /* The same, with older tiles counting less. */

    size_t smallest, largest; /* Of the tiles that it has run. */
    double shortest;          /* The least time from a tile's start to its end. */
    double at_smallest;       /* That time for the last of the smallest tiles. */
    double latest;            /* That time for the last tile, divided by its steps. */
} clf_pace;

void clf_pace_begin(clf_pace *pace, size_t steps, double now);

/* A tile that began at `began` has run. */
void clf_pace_end(clf_pace *pace, size_t steps, double began, double now);

/* A tile has failed, and says nothing of the pace. */
void clf_pace_drop(clf_pace *pace, size_t steps);

/* The pace of recent tiles, or else the prior one, or else `guess`. If the tiles under way are
 * overdue, it is their time so far for each step. */
double clf_pace_now(const clf_pace *pace, double guess, double now);

/* The seconds until the tiles under way should end. */
double clf_pace_backlog(const clf_pace *pace, double guess, double now);

/* What can be said of a device before it has run a job. */
typedef struct {
    double peak; /* Its rate of arithmetic, which means something only beside another's. */
    double link; /* The least seconds in which it could move the whole job's data. */
} clf_nominal;

/* A hopeful guess at the whole job's time on one device, from its time on another. */
double clf_nominal_guess(clf_nominal of, clf_nominal other, double other_seconds);

#endif
