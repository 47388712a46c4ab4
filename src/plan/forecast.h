/* When a job will end, if its devices go on as they are going and all finish together. */
#ifndef CLF_PLAN_FORECAST_H
#define CLF_PLAN_FORECAST_H

#include "plan/identity.h"
#include "plan/participant.h"

/* A device that would shorten a job by less than this part of it is not worth its risk. */
#define CLF_LEAST_GAIN 0.03

/* Of one device. Times here are seconds from now. */
typedef struct {
    double free; /* When it can start on more. */
    double pace; /* 0 if it takes no part. */
} clf_outlook;

/* When the devices would end `steps` between them, leaving out the one at `without`. That is
 * INFINITY if no other takes part. */
double clf_forecast_end(const clf_outlook *outlooks, unsigned count, unsigned without,
                        double steps);

/* Sets an outlook for each participant, where only those at work take part. The participant at
 * `also` does too. Returns false if nothing is known of any pace. */
bool clf_forecast_outlooks(const clf_schedule *schedule, unsigned also, double now,
                           clf_outlook *outlooks);

/* Whether a device of the reserve is worth calling. */
bool clf_forecast_wants(const clf_schedule *schedule, unsigned device, double now);

#endif
