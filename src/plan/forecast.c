#include "plan/forecast.h"

#include "plan/contention.h"

#include <math.h>

/* A job with so many seconds to go tries every device, since a guess can be far out. */
#define LONG_JOB 2.0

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

/* The participant that others are guessed from: the one that has shown the most. */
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

/* A start that is late may take as long again. */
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
    double known_pace = clf_pace_now(&known->pace, 0, now);
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        outlooks[i] = (clf_outlook){0};
        if (i != also && (!clf_participant_is_active(participant) ||
                          clf_contention_holds_back(schedule, participant)))
            continue;
        /* Devices of one class are hoped to be equal, and no better. */
        double guess = fmax(clf_pace_guess(participant->nominal, known->nominal, known_pace),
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

bool clf_forecast_wants(const clf_schedule *schedule, unsigned device, double now) {
    const clf_participant *participant = schedule->participants[device];
    double waited = now - schedule->began_at;
    /* With nothing to go by, what is spent on starting another is kept in step with the wait. */
    if (!any_is_ready(schedule))
        return 4 * waited >= participant->start;
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (!clf_forecast_outlooks(schedule, device, now, outlooks))
        return false;
    unsigned count = schedule->device_count;
    double without = clf_forecast_end(outlooks, count, device, (double)schedule->left);
    double with = clf_forecast_end(outlooks, count, count, (double)schedule->left);
    /* The first tiles carry costs that don't recur, so a slow start is not risked on their word. */
    if (16 * waited < participant->start)
        return false;
    return with < without * (1 - CLF_LEAST_GAIN) ||
           (participant->pace.prior == 0 && without > LONG_JOB + participant->start);
}
