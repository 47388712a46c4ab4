/* When a job will end, if its devices go on as they are going and all finish together. */
#ifndef CLF_PLAN_FORECAST_H
#define CLF_PLAN_FORECAST_H

#include "plan/identity.h"
#include "plan/participant.h"

/* A device that would shorten a job by less than this part of it is not worth its risk. */
#define CLF_LEAST_GAIN 0.03

/* Of one device. Times here are seconds from now. */
typedef struct {
    double free; /* When it can start another tile. */
    double pace; /* 0 if it takes no part. */
} clf_outlook;

/* The time that the devices would need for `steps` between them, without the one at index
 * `without`, which may be `count` for none. It is INFINITY if no device takes part. */
double clf_forecast_end(const clf_outlook *outlooks, unsigned count, unsigned without,
                        double steps);

/* Sets an outlook for each participant. Those that are active and not paused take part, and so does
 * the one at index `also`. Returns false if no pace is known. */
bool clf_forecast_outlooks(const clf_schedule *schedule, unsigned also, double now,
                           clf_outlook *outlooks);

/* Whether it is worth spending `start` seconds on starting a device, when all that is known is that
 * `waited` seconds have passed without it. */
bool clf_forecast_has_earned_start(double waited, double start);

/* Whether a device in reserve is worth calling. */
bool clf_forecast_wants(const clf_schedule *schedule, unsigned device, double now);

#endif
