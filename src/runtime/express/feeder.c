#include "runtime/express/feeder.h"

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/express/closing.h"
#include "runtime/express/collecting.h"
#include "runtime/express/inbox.h"
#include "runtime/express/sending.h"
#include "runtime/placing/backlog.h"

#include <math.h>
#include <stdlib.h>

/* The feeder spin-waits for the first of these times after it has sent a job to a GPU. It does so
 * for the second after it has sent a job to a CPU, or has run out of jobs. */
#define SPIN_SECONDS 4e-3
#define LINGER_SECONDS 50e-6

/* It then sleeps between polls, each time for this fraction (1/64) of the time that it has
 * waited. */
#define NAP_PART 64
#define SHORTEST_NAP 10e-6
#define LONGEST_NAP 4e-3

static bool may_spin(const clf_feeder *feeder, double now) {
    bool is_cpu = feeder->device->traits.kind == CLF_DEVICE_CPU;
    if (feeder->fleet->cores < 2 || (!is_cpu && clf_backlog_is_on_host(feeder->fleet)))
        return false;
    if (is_cpu && feeder->busy_lanes)
        return feeder->busy_lanes == 1 && now < feeder->sent_at + LINGER_SECONDS;
    /* A GPU's own driver would spin for as long as a program waited, and so end on time. */
    return feeder->busy_lanes ? now < feeder->sent_at + SPIN_SECONDS || feeder->fleet->blocked
                              : now < feeder->active_at + LINGER_SECONDS;
}

/* A flush takes time, and NVIDIA's driver starts commands without one. OpenCL does not promise
 * that, so the lanes are flushed before the feeder sleeps. */
static void flush_lanes(clf_feeder *feeder) {
    for (clf_express_lane *lane = feeder->lanes; lane < feeder->lanes + feeder->lanes_used;
         lane++) {
        if (lane->first && lane->needs_flush)
            clf_lane_flush(&lane->lane, NULL);
        lane->needs_flush = false;
    }
}

/* Returns false once the fleet is closing. */
static bool rest(clf_feeder *feeder, double now) {
    clf_fleet *fleet = feeder->fleet;
    double nap = fmin(fmax((now - feeder->active_at) / NAP_PART, SHORTEST_NAP), LONGEST_NAP);
    flush_lanes(feeder);
    pthread_mutex_lock(&fleet->lock);
    bool goes_on = !fleet->closing;
    feeder->asleep = true;
    if (!feeder->inbox && feeder->busy_lanes)
        clf_wait_until(&feeder->wake, &fleet->lock, now + nap);
    else if (!feeder->inbox && goes_on)
        pthread_cond_wait(&feeder->wake, &fleet->lock);
    feeder->asleep = false;
    pthread_mutex_unlock(&fleet->lock);
    return goes_on;
}

static void *feed(void *argument) {
    clf_feeder *feeder = argument;
    for (bool goes_on = true; goes_on;) {
        clf_feeder_take_in(feeder);
        unsigned sent = clf_send(feeder);
        clf_close_lanes(feeder, sent);
        bool has_collected = clf_collect(feeder, !sent && !feeder->inbox);
        if (feeder->has_express_lock && !feeder->busy_lanes) {
            clf_fair_lock_release(&feeder->device->express_lock);
            feeder->has_express_lock = false;
        }
        /* Linux often puts the job's caller on this core, where it would wait out the linger. */
        if (has_collected && !feeder->busy_lanes && feeder->device->traits.kind != CLF_DEVICE_CPU)
            sched_yield();
        double now = clf_now();
        if (sent || has_collected || (feeder->waiting && !feeder->busy_lanes))
            feeder->active_at = now;
        else if (!may_spin(feeder, now))
            goes_on = rest(feeder, now);
        else if (feeder->device->traits.kind == CLF_DEVICE_CPU)
            clf_relax();
    }
    return NULL;
}

static bool start(clf_fleet *fleet, clf_device *device, clf_error **error) {
    clf_feeder *feeder = &fleet->feeders[device->index];
    feeder->fleet = fleet;
    feeder->device = device;
    feeder->lane_count = clf_tiling_express_lanes(&device->traits);
    pthread_cond_init(&feeder->wake, NULL);
    return feeder->started = clf_thread_start(&feeder->thread, feed, feeder, error);
}

bool clf_feeders_start(clf_fleet *fleet, clf_error **error) {
    fleet->feeders = calloc(fleet->device_count, sizeof *fleet->feeders);
    bool ok = clf_allocated(fleet->feeders, error);
    for (unsigned i = 0; ok && i < fleet->device_count; i++)
        if (fleet->devices[i].selected && clf_tiling_express_lanes(&fleet->devices[i].traits))
            ok = start(fleet, &fleet->devices[i], error);
    return ok;
}

void clf_feeders_stop(clf_fleet *fleet) {
    for (unsigned i = 0; fleet->feeders && i < fleet->device_count; i++) {
        clf_feeder *feeder = &fleet->feeders[i];
        if (!feeder->started)
            continue;
        pthread_cond_signal(&feeder->wake);
        pthread_join(feeder->thread, NULL);
        for (unsigned lane = 0; lane < feeder->lanes_used; lane++)
            clf_lane_close(&feeder->lanes[lane].lane);
    }
    free(fleet->feeders);
}
