#include "plan/contention.h"

#include "plan/forecast.h"

#include <math.h>

/* The first pause comes after this. A shorter job has too few tiles to compare two rates, and
 * relies on the times of earlier jobs. */
#define FIRST_SECONDS 0.25

/* A pause lasts this part of the time so far, and its verdict stands for this multiple of that
 * time. So pauses that prove needless take a small part of any job. */
#define PAUSE_PART 0.1
#define VERDICT_MULTIPLE 4

/* A CPU that was found to hinder probably still does, so it is timed again only briefly. */
#define RETURN_PART 0.025

/* A pause can't begin until the CPU's tiles have ended, so each is this part of a pause at most. */
#define TILE_PART 0.125

/* Here any device that is not a CPU counts as a GPU. */
typedef struct {
    double done;           /* The steps that all devices have run. */
    bool has_cpu, has_gpu; /* Such a device is ready, and has run a tile. */
    unsigned cpu_tiles;    /* Under way. */
    double gpu_latency;    /* The seconds that the largest tile of a GPU takes. */
} totals;

static totals count(const clf_schedule *schedule) {
    totals all = {0};
    for (unsigned i = 0; i < schedule->device_count; i++) {
        const clf_participant *participant = schedule->participants[i];
        bool works = participant->state == CLF_PARTICIPANT_READY && participant->pace.done > 0;
        all.done += participant->pace.done;
        all.has_cpu |= works && participant->on_host;
        all.has_gpu |= works && !participant->on_host;
        all.cpu_tiles += participant->on_host ? participant->running : 0;
        if (works && !participant->on_host)
            all.gpu_latency =
                fmax(all.gpu_latency, participant->pace.latest * (double)participant->pace.largest);
    }
    return all;
}

void clf_contention_review(clf_schedule *schedule, double now) {
    if (!schedule->adapts || schedule->division != CLF_PULLED)
        return;
    clf_contention_probe *probe = &schedule->probe;
    totals all = count(schedule);
    double age = now - schedule->began_at, rate = (all.done - probe->done) / (now - probe->since);
    clf_contention_probe next = {
        .phase = CLF_PROBE_WORKING, .since = now, .done = all.done, .rate = probe->rate};
    if (!all.has_cpu || !all.has_gpu || probe->until == 0) {
        next.until = now + FIRST_SECONDS;
    } else if (probe->phase == CLF_PROBE_DRAINING ? all.cpu_tiles : now < probe->until) {
        return;
    } else if (probe->phase == CLF_PROBE_WORKING) {
        next.phase = CLF_PROBE_DRAINING;
        next.until = now;
        next.rate = rate;
    } else if (probe->phase == CLF_PROBE_DRAINING) {
        next.phase = CLF_PROBE_MEASURING;
        next.until = now + fmax(PAUSE_PART * age, all.gpu_latency);
    } else if (probe->phase == CLF_PROBE_MEASURING) {
        next.phase =
            rate > probe->rate * (1 + CLF_LEAST_GAIN) ? CLF_PROBE_RESTING : CLF_PROBE_WORKING;
        next.until = now + VERDICT_MULTIPLE * age;
    } else {
        next.until = now + fmax(RETURN_PART * age, all.gpu_latency);
    }
    *probe = next;
}

bool clf_contention_holds_back(const clf_schedule *schedule, const clf_participant *participant) {
    return participant->on_host && schedule->probe.phase != CLF_PROBE_WORKING &&
           count(schedule).has_gpu;
}

double clf_contention_tile_seconds(const clf_schedule *schedule, const clf_participant *participant,
                                   double now) {
    double pause = PAUSE_PART * fmax(now - schedule->began_at, FIRST_SECONDS);
    return participant->on_host && count(schedule).has_gpu ? TILE_PART * pause : INFINITY;
}
