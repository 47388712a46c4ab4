/* Whether a race has shown one variant to be faster than another. A race is a series of trials,
 * each of which times both variants. */
#ifndef CLF_PLAN_RACE_H
#define CLF_PLAN_RACE_H

#include <stdbool.h>

#define CLF_LEAST_TRIALS 7
#define CLF_MOST_TRIALS 21

/* Sorts `numbers` in place, and returns their median. */
double clf_sorted_median(double *numbers, unsigned count);

/* Each ratio is the challenger's time divided by the incumbent's, in one trial. The challenger wins
 * if the median shows a gain of 3%, and a sign test gives p < 0.01. Sorts `ratios` in place. */
bool clf_race_is_won(double *ratios, unsigned count);

#endif
