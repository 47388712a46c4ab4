#include "plan/schedule.h"

#include "plan/crowd.h"
#include "plan/forecast.h"
#include "plan/sizing.h"

static bool has_stretches(const clf_schedule *schedule) {
    return schedule->division >= CLF_SHARED_OUT;
}

static void divide(clf_schedule *schedule) {
    size_t unit = clf_smallest_share(schedule);
    size_t units = clf_divide_up(schedule->steps, unit), given = 0, takers = 0;
    double speed_left = 0;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        bool takes = clf_seat_is_active(&schedule->seats[i]);
        speed_left += takes ? schedule->seats[i].speed : 0;
        takers += takes;
    }
    for (unsigned i = 0; i < schedule->seat_count && given < units; i++) {
        clf_seat *seat = &schedule->seats[i];
        if (!clf_seat_is_active(seat))
            continue;
        size_t left = units - given;
        size_t count = --takers ? (size_t)((double)left * seat->speed / speed_left + 0.5) : left;
        count = clf_max(clf_min(count, clf_less(left, takers)), 1);
        seat->share = (clf_range){given * unit, clf_min((given + count) * unit, schedule->steps)};
        given += count;
        speed_left -= seat->speed;
    }
}

void clf_schedule_open(clf_schedule *schedule, clf_division division, double now) {
    schedule->division = division;
    schedule->began_at = now;
    schedule->left = schedule->steps;
    schedule->next = has_stretches(schedule) ? schedule->steps : 0;
    for (unsigned i = 0; i < schedule->seat_count; i++)
        schedule->seats[i].called_at = now;
    if (division != CLF_PULLED)
        divide(schedule);
}

/* The seat with the most of its share to come, or NULL if none has any. */
static const clf_seat *whose_turn(const clf_schedule *schedule) {
    const clf_seat *chosen = NULL;
    double most = 0;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *seat = &schedule->seats[i];
        double left = (double)clf_range_size(seat->share);
        if (left > 0 && left / (left + (double)seat->issued) > most) {
            most = left / (left + (double)seat->issued);
            chosen = seat;
        }
    }
    return chosen;
}

/* Whether the steps that are left must be kept for devices that have not had a fixed tile yet. */
static bool owed_to_others(const clf_schedule *schedule, const clf_seat *seat) {
    if (!schedule->fixed_steps || schedule->division != CLF_PULLED || !seat->issued)
        return false;
    size_t waiting = 0, tile = seat->tiling.most;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *other = &schedule->seats[i];
        if (clf_seat_is_active(other) && !other->issued) {
            waiting++;
            tile = clf_max(tile, other->tiling.most);
        }
    }
    return clf_divide_up(clf_less(schedule->left, seat->tiling.most), tile) < waiting;
}

/* The stretch that the seat's next tile would come from. */
static clf_range open_steps(const clf_schedule *schedule, const clf_seat *seat) {
    if (has_stretches(schedule) && clf_range_size(seat->share))
        return seat->share;
    if (schedule->returned.count && schedule->division != CLF_ANCHORED)
        return schedule->returned.ranges[0];
    clf_range open = {schedule->next, schedule->steps};
    const clf_seat *turn = schedule->division == CLF_IN_TURNS ? whose_turn(schedule) : NULL;
    if (turn)
        open.end = clf_min(open.end,
                           open.begin + clf_round_up(clf_range_size(turn->share), schedule->grain));
    bool past_window = schedule->window && open.begin - schedule->committed >= schedule->window;
    return past_window || (turn && turn != seat) || owed_to_others(schedule, seat)
               ? (clf_range){0, 0}
               : open;
}

static clf_range fit_periods(const clf_schedule *schedule, size_t begin, size_t steps) {
    size_t period = schedule->period;
    if (period && (begin % period || steps < period))
        steps = clf_min(steps, period - begin % period);
    else if (period)
        steps -= steps % period;
    return (clf_range){begin, begin + steps};
}

clf_range clf_schedule_offer(const clf_schedule *schedule, unsigned device, double now) {
    const clf_seat *seat = &schedule->seats[device];
    if (seat->state != CLF_SEAT_READY || seat->running >= seat->tiling.lanes ||
        clf_crowd_holds(schedule, seat))
        return (clf_range){0, 0};
    clf_range open = open_steps(schedule, seat);
    size_t size = clf_range_size(open);
    size_t steps = size ? clf_min(clf_tile_steps(schedule, device, size, now), size) : 0;
    return fit_periods(schedule, open.begin, steps);
}

void clf_schedule_issue(clf_schedule *schedule, unsigned device, clf_range tile) {
    clf_seat *seat = &schedule->seats[device];
    size_t steps = clf_range_size(tile);
    if (schedule->returned.count && schedule->returned.ranges[0].begin == tile.begin) {
        /* Taking from the front of a range needs no memory. */
        clf_range_set_remove(&schedule->returned, tile);
    } else {
        seat->share.begin = clf_min(seat->share.begin + steps, seat->share.end);
        schedule->next = clf_max(schedule->next, tile.end);
    }
    schedule->left -= steps;
    seat->issued += steps;
    seat->running++;
}

void clf_schedule_begin(clf_schedule *schedule, unsigned device, clf_range tile, double now) {
    clf_pace_begin(&schedule->seats[device].pace, clf_range_size(tile), now);
}

void clf_schedule_end(clf_schedule *schedule, unsigned device, clf_range tile, double began,
                      double now) {
    clf_pace_end(&schedule->seats[device].pace, clf_range_size(tile), began, now);
    schedule->seats[device].running--;
    if (!schedule->seats[device].on_host)
        clf_crowd_review(schedule, now);
}

bool clf_schedule_give_back(clf_schedule *schedule, unsigned device, clf_range tile) {
    clf_pace_drop(&schedule->seats[device].pace, clf_range_size(tile));
    schedule->seats[device].running--;
    schedule->left += clf_range_size(tile);
    return clf_range_set_add(&schedule->returned, tile);
}

bool clf_schedule_give_up_share(clf_schedule *schedule, unsigned device) {
    clf_range share = schedule->seats[device].share;
    schedule->seats[device].share = (clf_range){0, 0};
    return !has_stretches(schedule) || clf_range_set_add(&schedule->returned, share);
}

bool clf_schedule_shrink(clf_schedule *schedule, unsigned device, size_t steps) {
    clf_tiling *tiling = &schedule->seats[device].tiling;
    size_t grain = schedule->grain;
    if (steps <= grain && tiling->lanes == 1 && !schedule->seats[device].running)
        return false;
    tiling->most = clf_min(tiling->most, clf_max(steps / 2 / grain, 1) * grain);
    tiling->least = clf_min(tiling->least, tiling->most);
    tiling->lanes = (tiling->lanes + 1) / 2;
    return true;
}

bool clf_schedule_needs(const clf_schedule *schedule, unsigned device, double now) {
    const clf_seat *seat = &schedule->seats[device];
    if (seat->state != CLF_SEAT_RESERVE || !schedule->left || schedule->division == CLF_ANCHORED)
        return false;
    bool has_better = false;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *other = &schedule->seats[i];
        if (clf_seat_is_active(other))
            return schedule->adapts && !seat->last_resort &&
                   now - schedule->began_at >= schedule->patience &&
                   clf_forecast_wants(schedule, device, now);
        has_better |= other->state == CLF_SEAT_RESERVE && !other->last_resort;
    }
    return !seat->last_resort || !has_better;
}

void clf_schedule_call(clf_schedule *schedule, unsigned device, double now) {
    clf_seat *seat = &schedule->seats[device];
    seat->state = CLF_SEAT_CALLED;
    seat->called_at = now;
    seat->late = true;
}

bool clf_schedule_is_adrift(const clf_schedule *schedule) {
    bool adrift = schedule->division == CLF_ANCHORED && schedule->returned.count;
    for (unsigned i = 0; adrift && i < schedule->seat_count; i++)
        adrift = !clf_range_size(schedule->seats[i].share);
    return adrift;
}

bool clf_schedule_has_seats(const clf_schedule *schedule) {
    for (unsigned i = 0; i < schedule->seat_count; i++)
        if (schedule->seats[i].state != CLF_SEAT_OUT)
            return true;
    return false;
}
