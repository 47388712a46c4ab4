#include "plan/schedule.h"

#include "plan/contention.h"
#include "plan/forecast.h"
#include "plan/sizing.h"

#include <math.h>

/* A device that runs out of memory divides its tiles' size, and its lanes, by this. It is not told
 * how much would fit, so it searches. */
#define SHRINK_FACTOR 2

static bool has_own_steps(const clf_schedule *schedule) {
    return schedule->division >= CLF_SHARED_OUT;
}

static void divide(clf_schedule *schedule) {
    size_t unit = clf_smallest_share(schedule);
    size_t units = clf_divide_up(schedule->steps, unit), given = 0, takers = 0;
    double weight_left = 0;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        bool takes = clf_participant_is_active(schedule->participants[i]);
        weight_left += takes ? schedule->participants[i]->weight : 0;
        takers += takes;
    }
    for (unsigned i = 0; i < schedule->device_count && given < units; i++) {
        clf_participant *participant = schedule->participants[i];
        if (!clf_participant_is_active(participant))
            continue;
        size_t left = units - given;
        size_t count =
            --takers ? (size_t)round((double)left * participant->weight / weight_left) : left;
        count = clf_max(clf_min(count, clf_less(left, takers)), 1);
        participant->share =
            (clf_range){given * unit, clf_min((given + count) * unit, schedule->steps)};
        given += count;
        weight_left -= participant->weight;
    }
}

void clf_schedule_open(clf_schedule *schedule, clf_division division, double now) {
    schedule->division = division;
    schedule->began_at = now;
    schedule->left = schedule->steps;
    schedule->next = has_own_steps(schedule) ? schedule->steps : 0;
    for (unsigned i = 0; i < schedule->device_count; i++)
        schedule->participants[i]->called_at = now;
    if (division != CLF_PULLED)
        divide(schedule);
}

/* The participant with the largest part of its share still to come, or NULL if none has any. */
static const clf_participant *furthest_behind(const clf_schedule *schedule) {
    const clf_participant *chosen = NULL;
    double most = 0;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        double left = (double)clf_range_size(participant->share);
        if (left > 0 && left / (left + (double)participant->issued) > most) {
            most = left / (left + (double)participant->issued);
            chosen = participant;
        }
    }
    return chosen;
}

/* Whether the steps that are left must be kept for devices that have not had a fixed tile yet. */
static bool owed_to_others(const clf_schedule *schedule, const clf_participant *participant) {
    if (!schedule->fixed_steps || schedule->division != CLF_PULLED || !participant->issued)
        return false;
    size_t waiting = 0, tile = participant->tiling.most;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *other = schedule->participants[i];
        if (clf_participant_is_active(other) && !other->issued) {
            waiting++;
            tile = clf_max(tile, other->tiling.most);
        }
    }
    return clf_divide_up(clf_less(schedule->left, participant->tiling.most), tile) < waiting;
}

/* The consecutive steps that the participant's next tile would come from. */
static clf_range open_steps(const clf_schedule *schedule, const clf_participant *participant) {
    if (has_own_steps(schedule) && clf_range_size(participant->share))
        return participant->share;
    if (schedule->returned.count && schedule->division != CLF_ANCHORED)
        return schedule->returned.ranges[0];
    clf_range open = {schedule->next, schedule->steps};
    const clf_participant *due =
        schedule->division == CLF_CYCLIC ? furthest_behind(schedule) : NULL;
    if (due)
        open.end = clf_min(open.end,
                           open.begin + clf_round_up(clf_range_size(due->share), schedule->grain));
    bool is_too_far_ahead =
        schedule->lookahead && open.begin - schedule->committed >= schedule->lookahead;
    return is_too_far_ahead || (due && due != participant) || owed_to_others(schedule, participant)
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
    const clf_participant *participant = schedule->participants[device];
    if (participant->state != CLF_PARTICIPANT_READY ||
        participant->running >= participant->tiling.lanes ||
        clf_contention_holds_back(schedule, participant))
        return (clf_range){0, 0};
    clf_range open = open_steps(schedule, participant);
    size_t size = clf_range_size(open);
    size_t steps = size ? clf_min(clf_tile_steps(schedule, device, size, now), size) : 0;
    return fit_periods(schedule, open.begin, steps);
}

void clf_schedule_issue(clf_schedule *schedule, unsigned device, clf_range tile) {
    clf_participant *participant = schedule->participants[device];
    size_t steps = clf_range_size(tile);
    if (schedule->returned.count && schedule->returned.ranges[0].begin == tile.begin) {
        /* Taking from the front of a range needs no memory. */
        clf_range_set_remove(&schedule->returned, tile);
    } else {
        participant->share.begin =
            clf_min(participant->share.begin + steps, participant->share.end);
        schedule->next = clf_max(schedule->next, tile.end);
    }
    schedule->left -= steps;
    participant->issued += steps;
    participant->running++;
}

void clf_schedule_begin(clf_schedule *schedule, unsigned device, clf_range tile, double now) {
    clf_pace_begin(&schedule->participants[device]->pace, clf_range_size(tile), now);
}

void clf_schedule_end(clf_schedule *schedule, unsigned device, clf_range tile, double began,
                      double now) {
    clf_pace_end(&schedule->participants[device]->pace, clf_range_size(tile), began, now);
    schedule->participants[device]->running--;
    if (!schedule->participants[device]->on_host)
        clf_contention_review(schedule, now);
}

bool clf_schedule_give_back(clf_schedule *schedule, unsigned device, clf_range tile) {
    clf_pace_drop(&schedule->participants[device]->pace, clf_range_size(tile));
    schedule->participants[device]->running--;
    schedule->left += clf_range_size(tile);
    return clf_range_set_add(&schedule->returned, tile);
}

bool clf_schedule_give_up_share(clf_schedule *schedule, unsigned device) {
    clf_range share = schedule->participants[device]->share;
    schedule->participants[device]->share = (clf_range){0, 0};
    return !has_own_steps(schedule) || clf_range_set_add(&schedule->returned, share);
}

bool clf_schedule_shrink(clf_schedule *schedule, unsigned device, size_t steps) {
    clf_tiling *tiling = &schedule->participants[device]->tiling;
    size_t grain = schedule->grain;
    if (steps <= grain && tiling->lanes == 1 && !schedule->participants[device]->running)
        return false;
    tiling->most = clf_min(tiling->most, clf_max(steps / SHRINK_FACTOR / grain, 1) * grain);
    tiling->least = clf_min(tiling->least, tiling->most);
    tiling->lanes = (unsigned)clf_divide_up(tiling->lanes, SHRINK_FACTOR);
    return true;
}

bool clf_schedule_needs(const clf_schedule *schedule, unsigned device, double now) {
    const clf_participant *participant = schedule->participants[device];
    if (participant->state != CLF_PARTICIPANT_RESERVE || !schedule->left ||
        schedule->division == CLF_ANCHORED)
        return false;
    bool has_better = false;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *other = schedule->participants[i];
        if (clf_participant_is_active(other))
            return schedule->adapts && !participant->last_resort &&
                   now - schedule->began_at >= schedule->patience &&
                   clf_forecast_wants(schedule, device, now);
        has_better |= other->state == CLF_PARTICIPANT_RESERVE && !other->last_resort;
    }
    return !participant->last_resort || !has_better;
}

void clf_schedule_call(clf_schedule *schedule, unsigned device, double now) {
    clf_participant *participant = schedule->participants[device];
    participant->state = CLF_PARTICIPANT_CALLED;
    participant->called_at = now;
    participant->late = true;
}

bool clf_schedule_has_only_returned(const clf_schedule *schedule) {
    bool has_only_returned = schedule->division == CLF_ANCHORED && schedule->returned.count;
    for (unsigned i = 0; has_only_returned && i < schedule->device_count; i++)
        has_only_returned = !clf_range_size(schedule->participants[i]->share);
    return has_only_returned;
}

bool clf_schedule_has_devices(const clf_schedule *schedule) {
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (schedule->participants[i]->state != CLF_PARTICIPANT_OUT)
            return true;
    return false;
}
