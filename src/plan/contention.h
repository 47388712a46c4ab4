/* A CPU device takes the cores and the memory bandwidth that a GPU's feeding needs, so it can cost
 * more than it adds. Now and then in a long job it rests, and it goes back to work only if the job
 * was faster with it. */
#ifndef CLF_PLAN_CONTENTION_H
#define CLF_PLAN_CONTENTION_H

#include "plan/participant.h"

/* Moves the probe on, as a tile of a fed device ends. Those are the large ones, so rates are taken
 * between such moments. */
void clf_contention_review(clf_schedule *schedule, double now);

/* Whether the participant is to have no tile for now. */
bool clf_contention_holds_back(const clf_schedule *schedule, const clf_participant *participant);

/* The longest that the participant's tile should take, so as not to draw a probe out. */
double clf_contention_tile_seconds(const clf_schedule *schedule, const clf_participant *participant,
                                   double now);

#endif
