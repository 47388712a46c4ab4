#include "plan/pace.h"

#include <math.h>

/* A real link or memory may be this many times slower than the best. */
#define SLOWEST_LINK 40

/* A guess is never more than this many times faster than the device that it comes from, so it is
 * above 0 even for a job that moves no data. */
#define MOST_SPEEDUP 1e4

/* Times are at least this, so that a tile too brief for the clock does not give a pace of 0. */
#define INSTANT 1e-7

/* Older tiles lose this part of their weight each time that all the tiles under way are replaced.
 * So the pace follows a change within a few tiles, however many lanes there are. */
#define DECAY 0.5

/* Tiles that overlap began at different times, so when one ends the others are about this far. */
#define MEAN_PROGRESS 0.5

void clf_pace_begin(clf_pace *pace, size_t steps, double now) {
    if (!pace->tiles++)
        pace->since = now;
    pace->steps += steps;
}

void clf_pace_drop(clf_pace *pace, size_t steps) {
    pace->tiles--;
    pace->steps -= steps;
}

void clf_pace_end(clf_pace *pace, size_t steps, double began, double now) {
    double busy = fmax(now - pace->since, INSTANT), seconds = fmax(now - began, INSTANT);
    double kept = 1 - DECAY / pace->tiles;
    clf_pace_drop(pace, steps);
    /* The time until the first tile ends also went into the tiles beside it. */
    double credit = pace->done > 0 ? 0 : MEAN_PROGRESS * (double)pace->steps;
    pace->recent_done = pace->recent_done * kept + (double)steps + credit;
    pace->recent_busy = pace->recent_busy * kept + busy;
    pace->shortest = pace->done > 0 ? fmin(pace->shortest, seconds) : seconds;
    pace->smallest = pace->done > 0 ? clf_min(pace->smallest, steps) : steps;
    pace->at_smallest = steps == pace->smallest ? seconds : pace->at_smallest;
    pace->done += (double)steps;
    pace->busy += busy;
    pace->since = now;
    pace->largest = clf_max(pace->largest, steps);
    pace->latest = seconds / (double)steps;
}

static double usual(const clf_pace *pace, double guess) {
    return pace->done > 0    ? pace->recent_busy / pace->recent_done
           : pace->prior > 0 ? pace->prior
                             : guess;
}

/* The steps that were left at `since`: all of one tile, and a part of each other one. */
static double steps_to_go(const clf_pace *pace) {
    return (double)pace->steps * (1 + (1 - MEAN_PROGRESS) * (pace->tiles - 1)) / pace->tiles;
}

double clf_pace_now(const clf_pace *pace, double guess, double now) {
    return fmax(usual(pace, guess), pace->tiles ? (now - pace->since) / (double)pace->steps : 0);
}

/* Tiles that are late by some time are expected to take that long again. */
double clf_pace_backlog(const clf_pace *pace, double guess, double now) {
    return pace->tiles ? fabs(usual(pace, guess) * steps_to_go(pace) - (now - pace->since)) : 0;
}

/* As much of the other's time as a slow link could explain is taken for transfers. Only the rest is
 * arithmetic, which scales with the peaks. */
double clf_nominal_guess(clf_nominal of, clf_nominal other, double other_seconds) {
    double arithmetic = fmax(other_seconds - SLOWEST_LINK * other.link, 0);
    return fmax(of.link + arithmetic * other.peak / of.peak, other_seconds / MOST_SPEEDUP);
}
