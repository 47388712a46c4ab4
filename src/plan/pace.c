#include "plan/pace.h"

#include <math.h>

/* A real link or memory may be this many times slower than the best. */
#define SLOWEST_LINK 40

/* No clock tells less from nothing. */
#define INSTANT 1e-7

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
    double kept = 1 - 0.5 / pace->tiles;
    clf_pace_drop(pace, steps);
    /* By the time that the first tile ends, those beside it are about half done. */
    double credit = pace->done > 0 ? 0 : (double)pace->steps / 2;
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

/* Tiles that overlap are at all stages, so some of their steps are as good as done. */
static double steps_to_go(const clf_pace *pace) {
    return (double)pace->steps * (pace->tiles + 1) / (2 * pace->tiles);
}

double clf_pace_now(const clf_pace *pace, double guess, double now) {
    return fmax(usual(pace, guess), pace->tiles ? (now - pace->since) / (double)pace->steps : 0);
}

/* What is late may take as long again. */
double clf_pace_backlog(const clf_pace *pace, double guess, double now) {
    return pace->tiles ? fabs(usual(pace, guess) * steps_to_go(pace) - (now - pace->since)) : 0;
}

/* Time that moving the data could explain is put down to that, and the rest to arithmetic. */
double clf_pace_guess(clf_nominal of, clf_nominal other, double other_pace) {
    double arithmetic = fmax(other_pace - SLOWEST_LINK * other.link, 0);
    return fmax(of.link + arithmetic * other.peak / of.peak, other_pace / 1e4);
}
