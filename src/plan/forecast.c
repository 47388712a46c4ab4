#include "plan/forecast.h"

#include "plan/crowd.h"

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

/* The seat that others are guessed from: the one that has shown the most. */
static const clf_seat *reference(const clf_schedule *schedule, double now) {
    const clf_seat *best = NULL;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *seat = &schedule->seats[i];
        if (clf_seat_is_active(seat) && clf_pace_now(&seat->pace, 0, now) > 0 &&
            (!best || seat->pace.done > best->pace.done))
            best = seat;
    }
    return best;
}

/* A start that is late may take as long again. */
static double time_to_ready(const clf_seat *seat, double now) {
    if (seat->state == CLF_SEAT_RESERVE)
        return seat->start;
    return seat->state == CLF_SEAT_CALLED ? fabs(seat->start - (now - seat->called_at)) : 0;
}

bool clf_forecast_outlooks(const clf_schedule *schedule, unsigned also, double now,
                           clf_outlook *outlooks) {
    const clf_seat *known = reference(schedule, now);
    if (!known)
        return false;
    double known_pace = clf_pace_now(&known->pace, 0, now);
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *seat = &schedule->seats[i];
        outlooks[i] = (clf_outlook){0};
        if (i != also && (!clf_seat_is_active(seat) || clf_crowd_holds(schedule, seat)))
            continue;
        /* Devices of one class are hoped to be equal, and no better. */
        double guess = fmax(clf_pace_guess(seat->nominal, known->nominal, known_pace),
                            known_pace * fmin(known->nominal.peak / seat->nominal.peak, 1));
        outlooks[i] =
            (clf_outlook){time_to_ready(seat, now) + clf_pace_backlog(&seat->pace, guess, now),
                          clf_pace_now(&seat->pace, guess, now)};
    }
    return true;
}

static bool any_is_ready(const clf_schedule *schedule) {
    for (unsigned i = 0; i < schedule->seat_count; i++)
        if (schedule->seats[i].state == CLF_SEAT_READY)
            return true;
    return false;
}

bool clf_forecast_wants(const clf_schedule *schedule, unsigned device, double now) {
    const clf_seat *seat = &schedule->seats[device];
    double waited = now - schedule->began_at;
    /* With nothing to go by, what is spent on starting another is kept in step with the wait. */
    if (!any_is_ready(schedule))
        return 4 * waited >= seat->start;
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (!clf_forecast_outlooks(schedule, device, now, outlooks))
        return false;
    unsigned count = schedule->seat_count;
    double without = clf_forecast_end(outlooks, count, device, (double)schedule->left);
    double with = clf_forecast_end(outlooks, count, count, (double)schedule->left);
    /* The first tiles carry costs that don't recur, so a slow start is not risked on their word. */
    if (16 * waited < seat->start)
        return false;
    return with < without * (1 - CLF_LEAST_GAIN) ||
           (seat->pace.prior == 0 && without > LONG_JOB + seat->start);
}
