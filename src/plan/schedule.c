#include "plan/schedule.h"

static size_t smallest_share(const clf_schedule *schedule) {
    size_t steps = clf_min(clf_max(schedule->fixed_steps, 1), schedule->steps);
    return clf_round_up(steps, schedule->grain);
}

void clf_schedule_unseat_spares(clf_schedule *schedule) {
    size_t tiles = clf_divide_up(schedule->steps, smallest_share(schedule));
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        clf_seat *seat = &schedule->seats[i];
        size_t faster = 0;
        for (unsigned j = 0; j < schedule->seat_count; j++)
            faster += j < i ? schedule->seats[j].speed >= seat->speed
                            : schedule->seats[j].speed > seat->speed;
        if (faster >= tiles)
            *seat = (clf_seat){0};
    }
}

void clf_schedule_divide(clf_schedule *schedule) {
    size_t unit = smallest_share(schedule);
    size_t units = clf_divide_up(schedule->steps, unit), given = 0, takers = 0;
    double speed_left = 0;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        speed_left += schedule->seats[i].speed;
        takers += schedule->seats[i].speed > 0;
    }
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        clf_seat *seat = &schedule->seats[i];
        seat->share = (clf_range){0, 0};
        if (seat->speed <= 0 || given == units)
            continue;
        size_t left = units - given;
        size_t count = --takers ? (size_t)((double)left * seat->speed / speed_left + 0.5) : left;
        count = clf_max(clf_min(count, clf_less(left, takers)), 1);
        seat->share = (clf_range){given * unit, clf_min((given + count) * unit, schedule->steps)};
        given += count;
        speed_left -= seat->speed;
    }
    schedule->divided = true;
}

static clf_range open_steps(const clf_schedule *schedule, const clf_seat *seat) {
    return schedule->divided ? seat->share : (clf_range){schedule->next, schedule->steps};
}

/* Whether the `left` steps must be kept for devices that have not had a fixed tile yet. */
static bool owed_to_others(const clf_schedule *schedule, const clf_seat *seat, size_t left) {
    if (!schedule->fixed_steps || schedule->divided || !seat->served)
        return false;
    size_t waiting = 0, tile = seat->tiling.most;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *other = &schedule->seats[i];
        if (other->tiling.lanes && !other->served) {
            waiting++;
            tile = clf_max(tile, other->tiling.most);
        }
    }
    return clf_divide_up(clf_less(left, seat->tiling.most), tile) < waiting;
}

/* Tiles shrink as the work runs out, so that lanes and devices finish close together. */
static size_t tile_size(const clf_schedule *schedule, const clf_seat *seat, size_t left) {
    size_t parts = seat->tiling.serial ? 1 : seat->tiling.lanes;
    /* Other devices may be far faster than this one, so they are left most of the work. */
    for (unsigned i = 0; !schedule->divided && i < schedule->seat_count; i++)
        if (&schedule->seats[i] != seat && schedule->seats[i].tiling.lanes)
            parts += clf_max(schedule->seats[i].tiling.lanes, 8);
    size_t multiple = clf_max(seat->tiling.multiple, schedule->grain);
    size_t steps = clf_round_up(clf_divide_up(left, parts), multiple);
    return clf_min(left, clf_min(clf_max(steps, seat->tiling.least), seat->tiling.most));
}

static clf_range fit_periods(const clf_schedule *schedule, size_t begin, size_t steps) {
    size_t period = schedule->period;
    if (period && (begin % period || steps < period))
        steps = clf_min(steps, period - begin % period);
    else if (period)
        steps -= steps % period;
    return (clf_range){begin, begin + steps};
}

clf_range clf_schedule_claim(clf_schedule *schedule, unsigned device) {
    clf_seat *seat = &schedule->seats[device];
    clf_range open = open_steps(schedule, seat);
    size_t left = clf_range_size(open);
    bool past_window = schedule->window && open.begin - schedule->committed >= schedule->window;
    if (!left || seat->running >= seat->tiling.lanes || past_window ||
        owed_to_others(schedule, seat, left))
        return (clf_range){0, 0};

    clf_range tile = fit_periods(schedule, open.begin, tile_size(schedule, seat, left));
    if (schedule->divided)
        seat->share.begin = tile.end;
    else
        schedule->next = tile.end;
    seat->running++;
    seat->served = true;
    return tile;
}

void clf_schedule_vacate(clf_schedule *schedule, unsigned device) {
    schedule->seats[device].running--;
}

bool clf_schedule_wants(const clf_schedule *schedule, unsigned device) {
    const clf_seat *seat = &schedule->seats[device];
    return seat->tiling.lanes && clf_range_size(open_steps(schedule, seat));
}
