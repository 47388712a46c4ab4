#include "plan/crowd.h"

#include "plan/forecast.h"

#include <math.h>

/* The first test comes after this, so shorter jobs are judged only by earlier ones. */
#define FIRST_SECONDS 0.25

/* A trial takes this part of the time so far, and its verdict stands for this multiple of it. */
#define TRIAL_PART 0.1
#define VERDICT_MULTIPLE 4

typedef struct {
    double done;    /* By all. */
    double latency; /* Of the tiles of those that are fed. */
    bool has_host, has_fed;
    unsigned host_tiles;
} tally;

static tally count(const clf_schedule *schedule) {
    tally all = {0};
    for (unsigned i = 0; i < schedule->seat_count; i++) {
        const clf_seat *seat = &schedule->seats[i];
        bool works = seat->state == CLF_SEAT_READY && seat->pace.done > 0;
        all.done += seat->pace.done;
        all.has_host |= works && seat->on_host;
        all.has_fed |= works && !seat->on_host;
        all.host_tiles += seat->on_host ? seat->running : 0;
        if (works && !seat->on_host)
            all.latency = fmax(all.latency, seat->pace.latest * (double)seat->pace.largest);
    }
    return all;
}

void clf_crowd_review(clf_schedule *schedule, double now) {
    if (!schedule->adapts || schedule->division != CLF_PULLED)
        return;
    clf_crowd *crowd = &schedule->crowd;
    tally all = count(schedule);
    double age = now - schedule->began_at, rate = (all.done - crowd->done) / (now - crowd->since);
    clf_crowd next = {.since = now, .done = all.done, .rate = crowd->rate};
    if (!all.has_host || !all.has_fed || crowd->until == 0) {
        next.until = now + FIRST_SECONDS;
    } else if (crowd->stage == CLF_CROWD_LEAVING ? all.host_tiles : now < crowd->until) {
        return;
    } else if (crowd->stage == CLF_CROWD_WORKING) {
        next.stage = CLF_CROWD_LEAVING;
        next.until = now;
        next.rate = rate;
    } else if (crowd->stage == CLF_CROWD_LEAVING) {
        next.stage = CLF_CROWD_ON_TRIAL;
        next.until = now + fmax(TRIAL_PART * age, all.latency);
    } else if (crowd->stage == CLF_CROWD_ON_TRIAL) {
        next.stage =
            rate > crowd->rate * (1 + CLF_LEAST_GAIN) ? CLF_CROWD_RESTING : CLF_CROWD_WORKING;
        next.until = now + VERDICT_MULTIPLE * age;
    } else {
        next.until = now + fmax(TRIAL_PART * age / VERDICT_MULTIPLE, all.latency);
    }
    *crowd = next;
}

bool clf_crowd_holds(const clf_schedule *schedule, const clf_seat *seat) {
    return seat->on_host && schedule->crowd.stage != CLF_CROWD_WORKING && count(schedule).has_fed;
}

double clf_crowd_tile_seconds(const clf_schedule *schedule, const clf_seat *seat, double now) {
    double age = fmax(now - schedule->began_at, FIRST_SECONDS);
    return seat->on_host && count(schedule).has_fed ? age * TRIAL_PART / 8 : INFINITY;
}
