#include "plan/sizing.h"

#include "plan/contention.h"
#include "plan/forecast.h"

#include <math.h>

/* A device has only a part of its share under way, so that others can make up for a wrong pace. The
 * more of the job they do, the smaller that part, down to 1 / (1 + CAUTION). */
#define CAUTION 8

/* Recent paces can mislead, so a device's share is at most this multiple of what its pace over the
 * whole job would give it. */
#define MOST_SHARE_RISE 1.5

/* Each tile has an overhead, so tiles shrink only to this time, or this part of the whole job's. */
#define BRIEF_SECONDS 1e-3
#define BRIEF_PART 0.004

/* A tile that takes this many times the brief time is still no risk to the job's end. */
#define HARMLESS_MULTIPLE 2

/* When steps are slow, ending together is worth more than filling the device or sparing it a halo.
 * So a shared job's tiles can go down to this part of the tiling's least. */
#define THINNEST_PART 0.25

/* A tile should take this many times the driver's overhead, which makes that about 3%. No driver's
 * is taken to be over a millisecond, and a device still gets a few tiles to balance with. */
#define OVERHEAD_MULTIPLE 32
#define MOST_OVERHEAD 1e-3
#define FEWEST_TILES 8

/* Unless earlier jobs tell, a tile's cost is known only from smaller tiles. So it is at most this
 * multiple of the largest so far. Growth is slow where other devices would wait for a misjudged
 * tile, and fast where the device is alone or the tile is brief. */
#define SLOW_GROWTH 2
#define GROWTH 4
#define FAST_GROWTH 8

/* The steps ahead may cost far more than those behind. So a tile reaches only this part of the job
 * into them, or this part of the steps issued so far if that is more. */
#define FIRST_REACH (1.0 / 64)
#define LATER_REACH (1.0 / 8)

/* No device waits for one that is alone, so its tiles reach this many times further. */
#define LONE_REACH 4

/* The steps ahead may also cost far less, and the job end soon. So a tile in a shared job takes
 * only this part of the time so far. */
#define ELAPSED_PART (1.0 / 16)

/* The limits on a tile in a shared job loosen as other devices do less of the job, but no further
 * than if they did this part of it. */
#define LEAST_OTHERS_PART 0.05

/* An unproven device's tile takes this part of the time until the job is overdue, or of the time so
 * far, so that steps are left for a reserve. */
#define PATIENCE_PART 0.5

/* How many times more a job may cost than earlier ones of its kind, and still keep to the limits on
 * a tile's time. */
#define SURPRISE 16

/* How many times a guess may be out, from a CPU to a GPU or back. */
#define DOUBT 4

/* Tiles vary, so they aim at this part of the limit for a display. */
#define DISPLAY_AIM 0.75

/* If even the smallest tile is over a limit on time, the limit becomes this multiple of that tile's
 * time, so that tiles can grow. A display gets the tighter one. */
#define UNAVOIDABLE_MULTIPLE 2
#define DISPLAY_UNAVOIDABLE_MULTIPLE 1.5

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

/* Likewise, for a limit that must hold even if the data makes this job cost far more than earlier
 * ones. */
static double steps_surely_within(const clf_participant *participant, double seconds) {
    return steps_within(participant, participant->pace.done > 0 ? seconds : seconds / SURPRISE);
}

static double growth_limit(const clf_participant *participant, double factor) {
    return participant->trusted ? INFINITY : factor * (double)participant->pace.largest;
}

static double reach(const clf_schedule *schedule) {
    return fmax(FIRST_REACH * (double)schedule->steps,
                LATER_REACH * (double)(schedule->steps - schedule->left));
}

/* If one work-item takes longer than the limit, a smaller tile would not end any sooner. */
static size_t display_limit(const clf_schedule *schedule, const clf_participant *participant) {
    double least = participant->pace.smallest <= schedule->grain
                       ? DISPLAY_UNAVOIDABLE_MULTIPLE * participant->pace.shortest
                       : 0;
    double seconds = fmax(DISPLAY_AIM * CLF_DISPLAY_SECONDS, least);
    double steps =
        fmin(steps_surely_within(participant, seconds), growth_limit(participant, GROWTH));
    /* Cheap steps may be followed by costly ones, so the pace of earlier jobs is a limit too. */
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

/* Tiles shrink as the work runs out, so that lanes finish close together. A device whose pace is
 * not trusted keeps them short, so that a reserve can take over. */
static double steps_alone(const clf_schedule *schedule, unsigned device, size_t open, double now) {
    const clf_participant *participant = schedule->participants[device];
    double steps = (double)open / (participant->tiling.serial ? 1 : participant->tiling.lanes);
    /* The smallest tile's time may be all overhead: its own, and that of the tiles that it queued
     * behind. */
    double unavoidable =
        fmin(participant->pace.at_smallest, participant->tiling.lanes * participant->pace.shortest);
    double longest = fmax(CLF_TILE_SECONDS, UNAVOIDABLE_MULTIPLE * unavoidable);
    /* In a cyclic job the sizes decide which device gets which steps, so they must not depend on
     * times. */
    if (schedule->division != CLF_CYCLIC)
        steps = fmin(steps, fmin(steps_surely_within(participant, longest),
                                 growth_limit(participant, FAST_GROWTH)));
    if (schedule->adapts && !participant->trusted && schedule->division == CLF_PULLED &&
        has_other(schedule, device, CLF_PARTICIPANT_RESERVE)) {
        double seconds = PATIENCE_PART * fmax(schedule->patience, now - schedule->began_at);
        steps = fmin(steps, fmin(steps_within(participant, seconds), LONE_REACH * reach(schedule)));
    }
    return fmax(steps, (double)participant->tiling.least);
}

/* The participant's part of all the devices' speed, over the whole job so far or over earlier jobs.
 * Recent paces can mislead, where one device is among cheap steps and another among costly ones. */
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
        /* If no tile is under way, the fastest device must take one, or the job would stall. */
        goes_on |= other->running || outlooks[i].pace < outlooks[device].pace;
    }
    double others = fmax(soonest, clf_forecast_end(outlooks, schedule->device_count, device, left));
    return goes_on && outlooks[device].free + steps * outlooks[device].pace * doubt > others;
}

/* The most steps that a tile risks in a shared job. The larger the device's `part` of the job, the
 * more it may risk, since the others could do little to make up for it. */
static double limit_among_others(const clf_schedule *schedule, const clf_participant *participant,
                                 double part, double brief, double now) {
    double others = fmax(1 - part, LEAST_OTHERS_PART);
    double seconds =
        fmax(ELAPSED_PART * (now - schedule->began_at), HARMLESS_MULTIPLE * BRIEF_SECONDS) / others;
    seconds = fmin(seconds,
                   fmin(CLF_TILE_SECONDS, clf_contention_tile_seconds(schedule, participant, now)));
    double steps =
        participant->trusted
            ? fmax(reach(schedule) / others, BRIEF_SECONDS / participant->pace.prior)
            : fmin(reach(schedule), fmax(growth_limit(participant, SLOW_GROWTH),
                                         fmin(brief, growth_limit(participant, FAST_GROWTH))));
    /* On cheap steps a CPU can keep up with a GPU, and on costly ones it falls behind by the ratio
     * of their peaks. So its tile is one that would end in time even then. */
    for (unsigned i = 0; !participant->trusted && i < schedule->device_count; i++)
        if (clf_participant_is_active(schedule->participants[i]) &&
            schedule->participants[i]->on_host < participant->on_host)
            steps = fmin(steps, (double)schedule->left * participant->nominal.peak /
                                    schedule->participants[i]->nominal.peak / DOUBT);
    return fmin(steps, steps_within(participant, seconds));
}

/* The steps that make the driver's overhead for a tile negligible. That overhead is at most the
 * time of the shortest tile so far. `own` is the device's part of the whole job's time.
 */
static double worth_the_overhead(const clf_participant *participant, double pace, double own) {
    double seconds = fmin(OVERHEAD_MULTIPLE * fmin(participant->pace.shortest, MOST_OVERHEAD),
                          own / FEWEST_TILES);
    double steps = seconds / fmax(pace, participant->pace.prior) /
                   (participant->tiling.serial ? 1 : participant->tiling.lanes);
    return fmin(steps, growth_limit(participant, GROWTH));
}

static double steps_among_others(const clf_schedule *schedule, unsigned device, double now) {
    const clf_participant *participant = schedule->participants[device];
    double usual = (double)participant->tiling.least;
    double least = (double)clf_round_up((size_t)ceil(THINNEST_PART * usual),
                                        multiple_of(schedule, participant));
    clf_outlook outlooks[CLF_MAX_DEVICES];
    if (!clf_forecast_outlooks(schedule, device, now, outlooks))
        return least;
    /* Other devices stall once they are a lookahead past this tile, so no more steps count. */
    double left =
        (double)clf_min(schedule->left, schedule->lookahead ? schedule->lookahead : SIZE_MAX);
    double end = clf_forecast_end(outlooks, schedule->device_count, schedule->device_count, left);
    double pace = outlooks[device].pace, part = lasting_part(schedule, outlooks, device);
    double whole = now - schedule->began_at + end;
    double brief = fmax(BRIEF_SECONDS, BRIEF_PART * whole) / pace;
    least = fmax(least, fmin(usual, HARMLESS_MULTIPLE * brief));
    if (would_be_last(schedule, outlooks, device, fmin(least, left), left))
        return 0;

    double share = fmin((end - outlooks[device].free) / pace, MOST_SHARE_RISE * part * left);
    double steps = fmax(share / (1 + CAUTION * (1 - part)), fmin(brief, share)) /
                   (participant->tiling.serial ? 1 : participant->tiling.lanes);
    steps = fmin(steps, limit_among_others(schedule, participant, part, brief, now));
    return fmax(fmax(steps, least),
                fmin(worth_the_overhead(participant, pace, part * whole), share));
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
