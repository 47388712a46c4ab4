/* A CPU device takes the cores and the memory bandwidth that copying a GPU's data needs, so it can
 * cost more than it adds. Now and then in a long job the CPU pauses, and it stays paused if the job
 * runs faster without it. */
#ifndef CLF_PLAN_CONTENTION_H
#define CLF_PLAN_CONTENTION_H

#include "plan/participant.h"

/* Advances the probe. It is called as a tile ends on a device that is not a CPU. Those tiles are
 * the large ones, so the job's rate is truest between such moments. */
void clf_contention_review(clf_schedule *schedule, double now);

/* Whether the participant is paused, and so gets no tile. */
bool clf_contention_holds_back(const clf_schedule *schedule, const clf_participant *participant);

/* The longest that the participant's tile should take, so that a pause can begin promptly. */
double clf_contention_tile_seconds(const clf_schedule *schedule, const clf_participant *participant,
                                   double now);

#endif
