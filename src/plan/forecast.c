#include "plan/forecast.h"

#include "plan/contention.h"

#include <math.h>

/* A job with so many seconds to go calls every unmeasured device, since a guess can be far out. */
#define LONG_JOB 2.0

/* A program waits at its end for a start that is under way. So a device is started only once this
 * part of its start has passed, which keeps that wait in proportion to the program's time. */
#define BLIND_WAIT 0.25

/* A smaller part will do if a forecast calls for the device. Some wait is still needed, because the
 * first tiles have costs that don't recur, and make the job look longer than it is. */
#define FORECAST_WAIT 0.0625

/* Devices that would be free only after the end drop out, which brings the end nearer. */
double clf_forecast_end(const clf_outlook *outlooks, unsigned count, unsigned without,
                        double steps) {
    for (double end = INFINITY;;) {
        double rate = 0, work = steps;
        for (unsigned i = 0; i < count; i++) {
            if (i != without && outlooks[i].pace > 0 && outlooks[i].free < end) {
                rate += 1 / outlooks[i].pace;
                work += outlooks[i].free / outlooks[i].pace;
            }
        }
        if (rate == 0 || work / rate >= end)
            return end;
        end = work / rate;
    }
}

/* The participant that others are guessed from: the one that has run the most steps. */
static const clf_participant *reference(const clf_schedule *schedule, double now) {
    const clf_participant *best = NULL;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        if (clf_participant_is_active(participant) &&
            clf_pace_now(&participant->pace, 0, now) > 0 &&
            (!best || participant->pace.done > best->pace.done))
            best = participant;
    }
    return best;
}

/* A start that is late by some time is expected to take that long again. */
static double time_to_ready(const clf_participant *participant, double now) {
    if (participant->state == CLF_PARTICIPANT_RESERVE)
        return participant->start;
    return participant->state == CLF_PARTICIPANT_CALLED
               ? fabs(participant->start - (now - participant->called_at))
               : 0;
}

bool clf_forecast_outlooks(const clf_schedule *schedule, unsigned also, double now,
                           clf_outlook *outlooks) {
    const clf_participant *known = reference(schedule, now);
    if (!known)
        return false;
    double known_pace = clf_pace_now(&known->pace, 0, now), steps = (double)schedule->steps;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        outlooks[i] = (clf_outlook){0};
        if (i != also && (!clf_participant_is_active(participant) ||
                          clf_contention_holds_back(schedule, participant)))
            continue;
        /* A device is guessed to be faster by no more than the ratio of the peaks. */
        double guess = fmax(
            clf_nominal_guess(participant->nominal, known->nominal, known_pace * steps) / steps,
            known_pace * fmin(known->nominal.peak / participant->nominal.peak, 1));
        outlooks[i] = (clf_outlook){time_to_ready(participant, now) +
                                        clf_pace_backlog(&participant->pace, guess, now),
                                    clf_pace_now(&participant->pace, guess, now)};
    }
    return true;
}

static bool any_is_ready(const clf_schedule *schedule) {
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (schedule->participants[i]->state == CLF_PARTICIPANT_READY)
            return true;
    return false;
}

bool clf_forecast_has_earned_start(double waited, double start) {
    return waited >= BLIND_WAIT * start;
}

bool clf_forecast_wants(const clf_schedule *schedule, unsigned device, double now) {
    const clf_participant *participant = schedule->participants[device];
    double waited = now - schedule->began_at;
    if (!any_is_ready(schedule))
        return clf_forecast_has_earned_start(waited, participant->start);
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (waited < FORECAST_WAIT * participant->start ||
        !clf_forecast_outlooks(schedule, device, now, outlooks))
        return false;
    unsigned count = schedule->device_count;
    double without = clf_forecast_end(outlooks, count, device, (double)schedule->left);
    double with = clf_forecast_end(outlooks, count, count, (double)schedule->left);
    return with < without * (1 - CLF_LEAST_GAIN) ||
           (participant->pace.prior == 0 && without > LONG_JOB + participant->start);
}
