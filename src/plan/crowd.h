/* A CPU device takes the cores and the memory bandwidth that a GPU's feeding needs, so it can cost
 * more than it adds. Now and then in a long job it rests, and it goes back to work only if the job
 * was faster with it. */
#ifndef CLF_PLAN_CROWD_H
#define CLF_PLAN_CROWD_H

#include "plan/seat.h"

/* Moves the test on, as a tile of a fed device ends. Those are the large ones, so rates are taken
 * between such moments. */
void clf_crowd_review(clf_schedule *schedule, double now);

/* Whether the seat is to have no tile for now. */
bool clf_crowd_holds(const clf_schedule *schedule, const clf_seat *seat);

/* The longest that the seat's tile should take, so as not to draw a test out. */
double clf_crowd_tile_seconds(const clf_schedule *schedule, const clf_seat *seat, double now);

#endif
