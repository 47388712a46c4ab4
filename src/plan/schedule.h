/* Which device runs which steps of one job. The scheduler sees numbers, and is told the time. */
#ifndef CLF_PLAN_SCHEDULE_H
#define CLF_PLAN_SCHEDULE_H

#include "plan/participant.h"

/* Starts the clock, once the first participants are called. Unless the job is pulled, each of those
 * gets a share in proportion to its weight, and while steps last none is empty. */
void clf_schedule_open(clf_schedule *schedule, clf_division division, double now);

/* The tile that a device would be issued now, which may be empty, and the issuing of it. */
clf_range clf_schedule_offer(const clf_schedule *schedule, unsigned device, double now);
void clf_schedule_issue(clf_schedule *schedule, unsigned device, clf_range tile);

/* An issued tile begins on its device, and then either ends or is given back. Giving back returns
 * false if memory runs out. */
void clf_schedule_begin(clf_schedule *schedule, unsigned device, clf_range tile, double now);
void clf_schedule_end(clf_schedule *schedule, unsigned device, clf_range tile, double began,
                      double now);
bool clf_schedule_give_back(clf_schedule *schedule, unsigned device, clf_range tile);

/* Gives back what is left of a device's share. Returns false if memory runs out. */
bool clf_schedule_give_up_share(clf_schedule *schedule, unsigned device);

/* Has the device use less memory than it did for a tile of `steps`. Returns false if it can't. */
bool clf_schedule_shrink(clf_schedule *schedule, unsigned device, size_t steps);

/* Whether the job now needs a device in reserve, and the calling of it. */
bool clf_schedule_needs(const clf_schedule *schedule, unsigned device, double now);
void clf_schedule_call(clf_schedule *schedule, unsigned device, double now);

/* Whether the only steps left of an anchored job are those that devices gave back. The job can go
 * on once their data is on the host, and its division is CLF_PULLED. */
bool clf_schedule_has_only_returned(const clf_schedule *schedule);

/* Whether any device is, or could be, at work on the job. */
bool clf_schedule_has_devices(const clf_schedule *schedule);

#endif
