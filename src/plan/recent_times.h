/* The last few times that something took. */
#ifndef CLF_PLAN_RECENT_TIMES_H
#define CLF_PLAN_RECENT_TIMES_H

#include <stdint.h>

/* Their median ignores two outliers, and follows a real change after three runs. It is part of the
 * stored format. */
#define CLF_RECENT_TIMES 5

/* It starts as zeros. */
typedef struct {
    float samples[CLF_RECENT_TIMES]; /* The newest first. */
    uint32_t runs;                   /* All that were ever added. */
} clf_recent_times;

void clf_recent_times_add(clf_recent_times *times, double sample);

/* The median, or the lower of the middle two, since what disturbs a run makes it longer. It is 0
 * if there are none. */
double clf_recent_times_median(const clf_recent_times *times);

#endif
