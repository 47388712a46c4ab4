#include "simulation.h"

#include "plan/device_set.h"
#include "plan/sizing.h"

#include <math.h>

#define MAX_LANES 12
#define TICK 5e-3

typedef struct {
    clf_range steps;
    double began, served; /* When it was issued, and the time that it has had of the device. */
    double work;          /* The seconds that it still needs, at full speed. */
} queued_tile;

typedef struct {
    simulation *s;
    clf_schedule schedule;
    clf_participant participants[MAX_SIMULATED], *listed[MAX_SIMULATED];
    queued_tile queues[MAX_SIMULATED][MAX_LANES];
    double now;
} run;

/* The part of the whole cost that lies before `x`, which is from 0 to 1. */
static double cost_before(cost_profile profile, double x) {
    double hump = fmin(fmax((x - 0.15) / 0.7, 0), 1);
    if (profile == HUMP)
        return 0.02 * x + 0.98 * hump * hump * (3 - 2 * hump);
    return profile == RISING ? 0.02 * x + 0.98 * x * x : x;
}

static void choose_devices(run *r) {
    const simulation *s = r->s;
    for (unsigned i = 0; i < s->count; i++) {
        const simulated_device *device = &s->devices[i];
        r->listed[i] = &r->participants[i];
        r->participants[i] = (clf_participant){
            .state = device->in_reserve ? CLF_PARTICIPANT_RESERVE : CLF_PARTICIPANT_CALLED,
            .tiling = {s->least, s->steps, 1, device->lanes ? device->lanes : 1,
                       .serial = !device->lanes},
            .nominal = {1, 0},
            .start = device->start,
            .trusted = device->is_known,
            .displays = device->displays,
            .on_host = device->on_host,
            .pace.prior = device->is_known ? device->alone / (double)s->steps : 0,
        };
    }
    r->schedule = (clf_schedule){.participants = r->listed,
                                 .device_count = s->count,
                                 .steps = s->steps,
                                 .grain = 1,
                                 .adapts = true,
                                 .patience = CLF_LEAST_PATIENCE};
    clf_schedule_open(&r->schedule, CLF_PULLED, 0);
}

static void serve(run *r, unsigned i) {
    clf_participant *participant = &r->participants[i];
    simulated_device *device = &r->s->devices[i];
    if (clf_schedule_needs(&r->schedule, i, r->now))
        clf_schedule_call(&r->schedule, i, r->now);
    device->started |= participant->state == CLF_PARTICIPANT_CALLED;
    if (participant->state == CLF_PARTICIPANT_CALLED &&
        r->now >= participant->called_at + participant->start)
        participant->state = CLF_PARTICIPANT_READY;
    for (clf_range tile; clf_range_size(tile = clf_schedule_offer(&r->schedule, i, r->now));) {
        double all = (double)r->s->steps;
        double cost = cost_before(r->s->profile, (double)tile.end / all) -
                      cost_before(r->s->profile, (double)tile.begin / all);
        r->queues[i][participant->running] =
            (queued_tile){tile, r->now, 0, TILE_OVERHEAD + device->overhead + cost * device->alone};
        clf_schedule_issue(&r->schedule, i, tile);
        clf_schedule_begin(&r->schedule, i, tile, r->now);
    }
}

static double slowness(const run *r, unsigned i, bool is_contended) {
    const simulated_device *device = &r->s->devices[i];
    return (device->slows_at > 0 && r->now >= device->slows_at ? device->slows_by : 1) *
           (device->contended_by > 0 && is_contended ? device->contended_by : 1);
}

static void end_tile(run *r, unsigned i) {
    simulated_device *device = &r->s->devices[i];
    queued_tile tile = r->queues[i][0];
    memmove(r->queues[i], r->queues[i] + 1, (MAX_LANES - 1) * sizeof tile);
    clf_schedule_end(&r->schedule, i, tile.steps, tile.began, r->now);
    device->last = clf_range_size(tile.steps);
    device->largest = clf_max(device->largest, device->last);
    device->longest = fmax(device->longest, tile.served);
    device->steps += device->last;
    device->tiles++;
    device->long_tiles += tile.served > CLF_DISPLAY_SECONDS;
    r->schedule.committed += device->last;
}

/* Goes on to the next end of a tile, or the next tick. */
static void advance(run *r) {
    unsigned count = r->s->count;
    bool is_contended = false;
    for (unsigned i = 0; i < count; i++)
        is_contended |= r->participants[i].on_host && r->participants[i].running;
    double span = TICK, slow[MAX_SIMULATED];
    for (unsigned i = 0; i < count; i++) {
        slow[i] = slowness(r, i, is_contended);
        if (r->participants[i].running)
            span = fmin(span, r->queues[i][0].work * slow[i]);
    }
    r->now += span;
    for (unsigned i = 0; i < count; i++) {
        if (!r->participants[i].running)
            continue;
        r->queues[i][0].served += span;
        if ((r->queues[i][0].work -= span / slow[i]) < 1e-12)
            end_tile(r, i);
    }
}

double simulate(simulation *s) {
    run *r = calloc(1, sizeof *r);
    assert_non_null(r);
    r->s = s;
    choose_devices(r);
    while (r->schedule.committed < s->steps) {
        for (unsigned i = 0; i < s->count; i++)
            serve(r, i);
        advance(r);
        assert_true(r->now < 1e4);
    }
    double seconds = r->now;
    free(r);
    return seconds;
}

double ideal_seconds(const simulation *s) {
    double rate = 0;
    for (unsigned i = 0; i < s->count; i++)
        rate += 1 / s->devices[i].alone;
    return 1 / rate;
}

simulation random_simulation(uint64_t *seed, unsigned count, double spread, cost_profile profile) {
    simulation s = {.count = count, .profile = profile, .steps = 1 << 20, .least = 1};
    size_t fastest = pick(seed, 0, count - 1),
           slowest = (fastest + pick(seed, 1, count - 1)) % count;
    for (unsigned i = 0; i < count; i++) {
        double place = i == fastest ? 0 : i == slowest ? 1 : (double)pick(seed, 0, 1000) / 1000;
        s.devices[i].alone = pow(spread, place);
        s.devices[i].lanes = pick(seed, 0, 2) ? 0 : 4;
    }
    double scale = (double)pick(seed, 500, 2000) / 1000 / ideal_seconds(&s);
    for (unsigned i = 0; i < count; i++)
        s.devices[i].alone *= scale;
    return s;
}
