#include "plan/sizing.h"

#include "plan/contention.h"
#include "plan/forecast.h"

#include <math.h>

/* A device has only a part of its share under way, so that others can make up for a wrong pace. The
 * more they can do, the smaller that part, down to one in so many. */
#define CAUTION 8

/* A launch costs something, so tiles shrink only to this time, or this part of the whole job's. */
#define BRIEF_SECONDS 1e-3
#define BRIEF_PART 0.004

/* A tile may take as long as so many launches, if a device then still has this many. */
#define LAUNCHES 32
#define SLOWEST_LAUNCH 1e-3
#define FEWEST_TILES 8

/* How much dearer than its kind a job may be, and still keep to the limits on time. */
#define SURPRISE 16

/* How far out a guess may be, from a CPU to a GPU or back. */
#define DOUBT 4

static size_t multiple_of(const clf_schedule *schedule, const clf_participant *participant) {
    return clf_max(participant->tiling.multiple, schedule->grain);
}

/* The steps that should take `seconds` from the start of a tile to its end, or 0 if not known. */
static double steps_within(const clf_participant *participant, double seconds) {
    const clf_pace *pace = &participant->pace;
    if (pace->done > 0)
        return seconds / pace->latest;
    return participant->trusted ? seconds / (pace->prior * participant->tiling.lanes) : 0;
}

/* Likewise, for a promised time. The data may make this job far dearer than earlier ones. */
static double steps_surely_within(const clf_participant *participant, double seconds) {
    return steps_within(participant, participant->pace.done > 0 ? seconds : seconds / SURPRISE);
}

/* Unless earlier jobs say, a tile's cost is known only from smaller ones, so sizes grow by
 * stages. */
static double growth_limit(const clf_participant *participant, double factor) {
    return participant->trusted ? INFINITY : factor * (double)participant->pace.largest;
}

/* The steps ahead may cost far more than those behind, so a tile goes only a little way into
 * them. */
static double reach(const clf_schedule *schedule) {
    return fmax((double)schedule->steps / 64, (double)(schedule->steps - schedule->left) / 8);
}

/* If one work-item takes longer than the limit, a smaller launch would not end any sooner. */
static size_t display_limit(const clf_schedule *schedule, const clf_participant *participant) {
    double least =
        participant->pace.smallest <= schedule->grain ? 1.5 * participant->pace.shortest : 0;
    double seconds = fmax(0.75 * CLF_DISPLAY_SECONDS, least);
    double steps = fmin(steps_surely_within(participant, seconds), growth_limit(participant, 4));
    /* Cheap steps may be followed by dear ones. */
    if (participant->pace.prior > 0 && participant->pace.done > 0)
        steps = fmin(steps, seconds / participant->pace.prior);
    size_t whole = (size_t)fmin(steps, (double)participant->tiling.most);
    size_t multiple = multiple_of(schedule, participant);
    multiple = whole < multiple ? schedule->grain : multiple;
    return clf_max(whole - whole % multiple, schedule->grain);
}

static bool has_other(const clf_schedule *schedule, unsigned device,
                      clf_participant_state at_least) {
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (i != device && schedule->participants[i]->state >= at_least)
            return true;
    return false;
}

/* Tiles shrink as the work runs out, so that lanes finish close together. A device that has yet to
 * prove itself keeps them short, for a reserve to be able to take over. */
static double steps_alone(const clf_schedule *schedule, unsigned device, size_t open, double now) {
    const clf_participant *participant = schedule->participants[device];
    double steps = (double)open / (participant->tiling.serial ? 1 : participant->tiling.lanes);
    /* If even the smallest tile was too long, its time may be all the driver's, and that of the
     * tiles that it waited behind. */
    double unavoidable =
        fmin(participant->pace.at_smallest, participant->tiling.lanes * participant->pace.shortest);
    double longest = fmax(CLF_TILE_SECONDS, 2 * unavoidable);
    /* In turns, the sizes decide which device gets which steps. */
    if (schedule->division != CLF_CYCLIC)
        steps = fmin(steps,
                     fmin(steps_surely_within(participant, longest), growth_limit(participant, 8)));
    if (schedule->adapts && !participant->trusted && schedule->division == CLF_PULLED &&
        has_other(schedule, device, CLF_PARTICIPANT_RESERVE)) {
        double seconds = fmax(schedule->patience, now - schedule->began_at) / 2;
        steps = fmin(steps, fmin(steps_within(participant, seconds), 4 * reach(schedule)));
    }
    return fmax(steps, (double)participant->tiling.least);
}

/* Paces of late can mislead, where one device is among cheap steps and another among dear ones.
 * This is the participant's part of the fleet's speed over the whole job, or over earlier ones. */
static double lasting_part(const clf_schedule *schedule, const clf_outlook *outlooks,
                           unsigned device) {
    double own = 0, all = 0;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        double pace = participant->pace.done > 0 ? participant->pace.busy / participant->pace.done
                                                 : outlooks[i].pace;
        double rate =
            outlooks[i].pace > 0 ? 1 / (participant->trusted ? participant->pace.prior : pace) : 0;
        own = i == device ? rate : own;
        all += rate;
    }
    return own / all;
}

/* Whether others would end all that is left before this device ended a tile of `steps`. */
static bool would_be_last(const clf_schedule *schedule, const clf_outlook *outlooks,
                          unsigned device, double steps, double left) {
    const clf_participant *participant = schedule->participants[device];
    double soonest = INFINITY, doubt = 1;
    bool goes_on = participant->running;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *other = schedule->participants[i];
        if (i == device || outlooks[i].pace == 0)
            continue;
        if (participant->pace.done == 0 && participant->pace.prior == 0 &&
            other->on_host != participant->on_host)
            doubt = DOUBT;
        soonest = fmin(soonest, outlooks[i].free + steps * outlooks[i].pace);
        /* The fastest never leaves a job with nothing under way. */
        goes_on |= other->running || outlooks[i].pace < outlooks[device].pace;
    }
    double others = fmax(soonest, clf_forecast_end(outlooks, schedule->device_count, device, left));
    return goes_on && outlooks[device].free + steps * outlooks[device].pace * doubt > others;
}

/* The rest of the job may be far cheaper than it looks, so a tile is short beside the time so far.
 * The more of the work a device does, the less that matters: it is the best there is. */
static double limit_among_others(const clf_schedule *schedule, const clf_participant *participant,
                                 double part, double brief, double now) {
    double others = fmax(1 - part, 0.05);
    double seconds = fmax((now - schedule->began_at) / 16, 2 * BRIEF_SECONDS) / others;
    seconds = fmin(seconds,
                   fmin(CLF_TILE_SECONDS, clf_contention_tile_seconds(schedule, participant, now)));
    double steps = participant->trusted
                       ? fmax(reach(schedule) / others, BRIEF_SECONDS / participant->pace.prior)
                       : fmin(reach(schedule), fmax(growth_limit(participant, 2),
                                                    fmin(brief, growth_limit(participant, 8))));
    /* Dear steps would show all the difference in arithmetic that cheap ones hide. */
    for (unsigned i = 0; !participant->trusted && i < schedule->device_count; i++)
        if (clf_participant_is_active(schedule->participants[i]) &&
            schedule->participants[i]->on_host < participant->on_host)
            steps = fmin(steps, (double)schedule->left * participant->nominal.peak /
                                    schedule->participants[i]->nominal.peak / DOUBT);
    return fmin(steps, steps_within(participant, seconds));
}

/* Some drivers take a millisecond over any tile, which the shortest so far shows at most. `own` is
 * the time of the whole job, weighted by the part of it that the device does. */
static double worth_a_launch(const clf_participant *participant, double pace, double own) {
    double seconds =
        fmin(LAUNCHES * fmin(participant->pace.shortest, SLOWEST_LAUNCH), own / FEWEST_TILES);
    double steps = seconds / fmax(pace, participant->pace.prior) /
                   (participant->tiling.serial ? 1 : participant->tiling.lanes);
    return fmin(steps, growth_limit(participant, 4));
}

static double steps_among_others(const clf_schedule *schedule, unsigned device, double now) {
    const clf_participant *participant = schedule->participants[device];
    /* If tiles are slow, to end together is worth more than to fill the device or spare it a
     * halo. */
    double usual = (double)participant->tiling.least;
    double least =
        (double)clf_round_up((size_t)ceil(usual / 4), multiple_of(schedule, participant));
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (!clf_forecast_outlooks(schedule, device, now, outlooks))
        return least;
    /* A tile that is slower than a window's worth of others holds those up. */
    double left =
        (double)clf_min(schedule->left, schedule->lookahead ? schedule->lookahead : SIZE_MAX);
    double end = clf_forecast_end(outlooks, schedule->device_count, schedule->device_count, left);
    double pace = outlooks[device].pace, part = lasting_part(schedule, outlooks, device);
    double whole = now - schedule->began_at + end;
    double brief = fmax(BRIEF_SECONDS, BRIEF_PART * whole) / pace;
    least = fmax(least, fmin(usual, 2 * brief));
    if (would_be_last(schedule, outlooks, device, fmin(least, left), left))
        return 0;

    double share = fmin((end - outlooks[device].free) / pace, 1.5 * part * left);
    double steps = fmax(share / (1 + CAUTION * (1 - part)), fmin(brief, share)) /
                   (participant->tiling.serial ? 1 : participant->tiling.lanes);
    steps = fmin(steps, limit_among_others(schedule, participant, part, brief, now));
    return fmax(fmax(steps, least), fmin(worth_a_launch(participant, pace, part * whole), share));
}

size_t clf_tile_steps(const clf_schedule *schedule, unsigned device, size_t open, double now) {
    const clf_participant *participant = schedule->participants[device];
    if (schedule->fixed_steps)
        return participant->tiling.most;
    bool competes = schedule->adapts && schedule->division == CLF_PULLED &&
                    has_other(schedule, device, CLF_PARTICIPANT_CALLED);
    double wanted = competes ? steps_among_others(schedule, device, now)
                             : steps_alone(schedule, device, open, now);
    size_t steps = clf_round_up((size_t)ceil(wanted), multiple_of(schedule, participant));
    steps = clf_min(steps, participant->tiling.most);
    return participant->displays ? clf_min(steps, display_limit(schedule, participant)) : steps;
}
