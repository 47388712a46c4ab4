#include "plan/contention.h"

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
} totals;

static totals count(const clf_schedule *schedule) {
    totals all = {0};
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        bool works = participant->state == CLF_PARTICIPANT_READY && participant->pace.done > 0;
        all.done += participant->pace.done;
        all.has_host |= works && participant->on_host;
        all.has_fed |= works && !participant->on_host;
        all.host_tiles += participant->on_host ? participant->running : 0;
        if (works && !participant->on_host)
            all.latency =
                fmax(all.latency, participant->pace.latest * (double)participant->pace.largest);
    }
    return all;
}

void clf_contention_review(clf_schedule *schedule, double now) {
    if (!schedule->adapts || schedule->division != CLF_PULLED)
        return;
    clf_contention_probe *probe = &schedule->probe;
    totals all = count(schedule);
    double age = now - schedule->began_at, rate = (all.done - probe->done) / (now - probe->since);
    clf_contention_probe next = {.since = now, .done = all.done, .rate = probe->rate};
    if (!all.has_host || !all.has_fed || probe->until == 0) {
        next.until = now + FIRST_SECONDS;
    } else if (probe->stage == CLF_PROBE_DRAINING ? all.host_tiles : now < probe->until) {
        return;
    } else if (probe->stage == CLF_PROBE_WORKING) {
        next.stage = CLF_PROBE_DRAINING;
        next.until = now;
        next.rate = rate;
    } else if (probe->stage == CLF_PROBE_DRAINING) {
        next.stage = CLF_PROBE_MEASURING;
        next.until = now + fmax(TRIAL_PART * age, all.latency);
    } else if (probe->stage == CLF_PROBE_MEASURING) {
        next.stage =
            rate > probe->rate * (1 + CLF_LEAST_GAIN) ? CLF_PROBE_RESTING : CLF_PROBE_WORKING;
        next.until = now + VERDICT_MULTIPLE * age;
    } else {
        next.until = now + fmax(TRIAL_PART * age / VERDICT_MULTIPLE, all.latency);
    }
    *probe = next;
}

bool clf_contention_holds_back(const clf_schedule *schedule, const clf_participant *participant) {
    return participant->on_host && schedule->probe.stage != CLF_PROBE_WORKING &&
           count(schedule).has_fed;
}

double clf_contention_tile_seconds(const clf_schedule *schedule, const clf_participant *participant,
                                   double now) {
    double age = fmax(now - schedule->began_at, FIRST_SECONDS);
    return participant->on_host && count(schedule).has_fed ? age * TRIAL_PART / 8 : INFINITY;
}
