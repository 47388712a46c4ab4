#include "plan/sizing.h"

#include "plan/crowd.h"
#include "plan/forecast.h"

#include <math.h>

/* A device has only a part of its share under way, so that others can make up for a wrong pace. The
 * more they can do, the smaller that part, down to one in so many. */
#define CAUTION 8

/* Toward the end, tiles shrink only to this time, or to this part of the whole job's. */
#define BRIEF_SECONDS 250e-6
#define BRIEF_PART 0.004

/* How far out a guess at a pace may be. */
#define DOUBT 4

static size_t multiple_of(const clf_schedule *schedule, const clf_seat *seat) {
    return clf_max(seat->tiling.multiple, schedule->grain);
}

static bool is_trusted(const clf_seat *seat) {
    return seat->pace.prior && !seat->late;
}

/* The steps that should take `seconds` from the start of a tile to its end, or 0 if not known. */
static double steps_within(const clf_seat *seat, double seconds) {
    const clf_pace *pace = &seat->pace;
    if (pace->done)
        return seconds / pace->latest;
    return is_trusted(seat) ? seconds / (pace->prior * seat->tiling.lanes) : 0;
}

/* A tile's cost is known only from smaller ones, so sizes grow by stages. */
static double growth_limit(const clf_seat *seat, double factor) {
    return fmax(factor * (double)seat->pace.largest, is_trusted(seat) ? INFINITY : 0);
}

/* If one work-item takes longer than the limit, a smaller launch would not end any sooner. */
static size_t display_limit(const clf_schedule *schedule, const clf_seat *seat) {
    double least = seat->pace.smallest <= schedule->grain ? 1.5 * seat->pace.shortest : 0;
    double seconds = fmax(0.75 * CLF_DISPLAY_SECONDS, least);
    double steps = fmin(steps_within(seat, seconds), growth_limit(seat, 4));
    /* Cheap steps may be followed by dear ones. */
    if (seat->pace.prior && seat->pace.done)
        steps = fmin(steps, seconds / seat->pace.prior);
    size_t whole = (size_t)fmin(steps, (double)seat->tiling.most);
    size_t multiple = multiple_of(schedule, seat);
    multiple = whole < multiple ? schedule->grain : multiple;
    return clf_max(whole - whole % multiple, schedule->grain);
}

/* Tiles shrink as the work runs out, so that lanes finish close together. */
static double steps_alone(const clf_schedule *schedule, const clf_seat *seat, size_t open) {
    double steps = (double)open / (seat->tiling.serial ? 1 : seat->tiling.lanes);
    if (!schedule->adapts)
        return steps;
    return fmin(steps, fmin(steps_within(seat, CLF_TILE_SECONDS), growth_limit(seat, 8)));
}

/* Paces of late can mislead, where one device is among cheap steps and another among dear ones.
 * This is the seat's part of the fleet's speed over the whole job, or over earlier ones. */
static double lasting_share(const clf_schedule *schedule, const clf_outlook *outlooks,
                            unsigned device) {
    double own = 0, all = 0;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_pace *pace = &schedule->seats[i].pace;
        double rate = !outlooks[i].pace                 ? 0
                      : is_trusted(&schedule->seats[i]) ? 1 / pace->prior
                      : pace->done                      ? pace->done / pace->busy
                                                        : 1 / outlooks[i].pace;
        own = i == device ? rate : own;
        all += rate;
    }
    return own / all;
}

/* Whether others would end all that is left before this device ended a tile of `steps`. */
static bool would_be_last(const clf_schedule *schedule, const clf_outlook *outlooks,
                          unsigned device, double steps, double left) {
    const clf_seat *seat = &schedule->seats[device];
    double doubt = seat->pace.done || seat->pace.prior ? 1 : DOUBT;
    double soonest = INFINITY;
    bool goes_on = false;
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *other = &schedule->seats[i];
        if (i == device || !outlooks[i].pace)
            continue;
        soonest = fmin(soonest, outlooks[i].free + steps * outlooks[i].pace);
        /* The fastest never leaves a job with nothing under way. */
        goes_on |= other->running || outlooks[i].pace < outlooks[device].pace;
    }
    double others = fmax(soonest, clf_forecast_end(outlooks, schedule->seat_count, device, left));
    return (goes_on || seat->running) &&
           outlooks[device].free + steps * outlooks[device].pace * doubt > others;
}

static double steps_among_others(const clf_schedule *schedule, unsigned device, double now) {
    const clf_seat *seat = &schedule->seats[device];
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (!clf_forecast_outlooks(schedule, device, now, outlooks))
        return 1;
    /* A tile that is slower than a window's worth of others holds those up. */
    double left = (double)clf_min(schedule->left, schedule->window ? schedule->window : SIZE_MAX);
    if (would_be_last(schedule, outlooks, device, fmin((double)seat->tiling.least, left), left))
        return 0;

    double end = clf_forecast_end(outlooks, schedule->seat_count, schedule->seat_count, left);
    double pace = outlooks[device].pace, share = (end - outlooks[device].free) / pace;
    double brief = fmax(BRIEF_SECONDS, BRIEF_PART * (now - schedule->began_at + end)) / pace;
    double lanes = seat->tiling.serial ? 1 : seat->tiling.lanes;
    double part = lasting_share(schedule, outlooks, device);
    share = fmin(share, 1.5 * part * left);
    double steps = fmax(share / (1 + CAUTION * (1 - part)), fmin(brief, share)) / lanes;
    /* Costs may lie anywhere, so the first tile is smaller still. */
    double limit = seat->pace.done ? fmax(2 * (double)seat->pace.largest,
                                          fmin(brief, 8 * (double)seat->pace.largest))
                                   : fmin(steps / 2, growth_limit(seat, 0));
    double seconds = fmin(CLF_TILE_SECONDS, clf_crowd_tile_seconds(schedule, seat, now));
    return fmax(fmin(fmin(steps, limit), steps_within(seat, seconds)), 1);
}

static bool has_company(const clf_schedule *schedule, unsigned device) {
    for (unsigned i = 0; i < schedule->seat_count; i++)
        if (i != device && clf_seat_is_active(&schedule->seats[i]))
            return true;
    return false;
}

size_t clf_tile_steps(const clf_schedule *schedule, unsigned device, size_t open, double now) {
    const clf_seat *seat = &schedule->seats[device];
    const clf_tiling *tiling = &seat->tiling;
    if (schedule->fixed_steps)
        return tiling->most;
    bool competes =
        schedule->adapts && schedule->division == CLF_PULLED && has_company(schedule, device);
    double wanted = competes ? steps_among_others(schedule, device, now)
                             : fmax(steps_alone(schedule, seat, open), 1);
    if (!wanted)
        return 0;
    size_t steps = clf_round_up((size_t)ceil(wanted), multiple_of(schedule, seat));
    steps = clf_min(clf_max(steps, tiling->least), tiling->most);
    return seat->displays ? clf_min(steps, display_limit(schedule, seat)) : steps;
}
