#include "runtime/express/sending.h"

#include "base/clock.h"
#include "runtime/express/closing.h"
#include "runtime/express/lane_choice.h"
#include "runtime/express/rollback.h"

#include <string.h>

/* The feeder looks for jobs that have ended after sending this many. */
#define BATCH CLF_MAX_EXPRESS_LANES

#define CACHE_LINE 64
#define PREFETCHED_BYTES 640

/* Tickets on different lanes, which go through each stage together. */
typedef struct {
    unsigned count;
    clf_ticket *tickets[BATCH];
} wave;

/* Returns zeros to clear the ticket's outputs with, or NULL to fill them. On NVIDIA's driver a fill
 * is a kernel, which would hold up other lanes' kernels, and a copy is not. */
static const char *zeros_for(clf_feeder *feeder, const clf_ticket *ticket) {
    if (!ticket->lane->lane.skips_events || ticket != ticket->lane->first ||
        feeder->busy_lanes == 1)
        return NULL;
    if (!feeder->zeros && (feeder->zeros = clf_staging_pool_take(&feeder->device->staging_pool,
                                                                 CLF_MAX_STAGING_BYTES)))
        memset(feeder->zeros->data, 0, CLF_MAX_STAGING_BYTES);
    return feeder->zeros ? feeder->zeros->data : NULL;
}

static void launch(clf_ticket *ticket) {
    const clf_task *task = ticket->job->task;
    bool ok = clf_execution_launch(ticket->run, ticket->fitting->programs, &ticket->error);
    for (unsigned i = 0; ok && i < task->operand_count; i++)
        if (clf_tile_uses_slab(ticket->tile, i) && clf_operand_written(&task->operands[i]) &&
            !clf_task_in_place(task, i))
            ok = clf_resident_promise(task->operands[i].array.storage, ticket->device->index,
                                      &ticket->tile->plan->regions[i], &ticket->error);
}

static void send_wave(clf_feeder *feeder, wave *w) {
    for (clf_ticket **at = w->tickets; at < w->tickets + w->count; at++) {
        clf_ticket *ticket = *at;
        ticket->lane->lane.job = ticket->job->number;
        ticket->lane->lane.zeros = zeros_for(feeder, ticket);
        if (clf_execution_upload(ticket->run, &ticket->error))
            clf_execution_attach(ticket->run, &ticket->error);
    }
    for (unsigned i = 0; i < w->count; i++)
        if (!w->tickets[i]->error)
            launch(w->tickets[i]);
    for (unsigned i = 0; i < w->count; i++) {
        clf_express_lane *lane = w->tickets[i]->lane;
        lane->is_in_wave = false;
        if (!lane->lane.skips_events)
            clf_close_lane(feeder, lane);
        feeder->drains |= w->tickets[i]->error != NULL;
    }
    w->count = 0;
}

static bool lacks_inputs(const clf_tile *tile) {
    const clf_task *task = tile->job->task;
    for (unsigned i = 0; i < task->operand_count; i++)
        if (clf_tile_uses_slab(tile, i) && !clf_operand_written(&task->operands[i]) &&
            clf_resident_missing(task->operands[i].array.storage, tile->device->index,
                                 &tile->plan->regions[i]))
            return true;
    return false;
}

/* Uploads what the slabs lack of the inputs, which has to be done before any lane can use it. */
static bool supply(const clf_feeder *feeder, clf_ticket *ticket) {
    clf_device *device = feeder->device;
    if (!lacks_inputs(ticket->tile))
        return true;
    if (feeder->busy_lanes && !device->traits.shares_buffers)
        return false;
    pthread_mutex_lock(&device->exclusive);
    bool ok = clf_lane_open(&device->slab_lane, &ticket->error) &&
              clf_execution_supply(ticket->run, &device->slab_lane, &ticket->error);
    pthread_mutex_unlock(&device->exclusive);
    return ok;
}

static bool take_express_lock(clf_feeder *feeder) {
    if (!feeder->has_express_lock)
        clf_fair_lock_take(&feeder->device->express_lock);
    return feeder->has_express_lock = true;
}

/* Gets the ticket its buffers, its slabs' contents and the express lock. A worker that holds
 * buffers may be waiting for that lock, so the feeder never waits for buffers while it holds the
 * lock. */
static bool gather(clf_feeder *feeder, clf_express_lane *lane, clf_ticket *ticket) {
    if (feeder->has_express_lock)
        return supply(feeder, ticket) &&
               clf_execution_borrow(ticket->run, &lane->lane, false, NULL);
    return clf_execution_borrow(ticket->run, &lane->lane, true, &ticket->error) &&
           take_express_lock(feeder) && supply(feeder, ticket);
}

/* Returns false if the ticket failed, or can't go until the lanes are idle. */
static bool admit(clf_feeder *feeder, clf_express_lane *lane, clf_ticket *ticket) {
    if (clf_ticket_clashes(feeder, lane, ticket) || (lane->first && clf_lane_is_stale(&lane->lane)))
        return false;
    if (!lane->first && !clf_lane_open(&lane->lane, &ticket->error))
        return false;
    if (!ticket->run && !(ticket->run = clf_execution_new(ticket->tile, &ticket->error)))
        return false;
    lane->lane.skips_events = feeder->device->traits.errors_stick && !lane->lane.is_timed;
    while (gather(feeder, lane, ticket)) {
        if (clf_execution_wrap(ticket->run))
            return true;
        clf_ticket_stage_unwrappable(ticket);
    }
    return false;
}

static void join(clf_feeder *feeder, clf_express_lane *lane, clf_ticket *ticket) {
    feeder->sent_at = ticket->sent_at = clf_now();
    feeder->busy_lanes += !lane->first;
    feeder->occupancy += ticket->occupancy - lane->occupancy;
    feeder->unclosed++;
    lane->occupancy = ticket->occupancy;
    lane->seconds += ticket->seconds;
    lane->count++;
    lane->is_in_wave = true;
    *(lane->first ? &lane->last->next : &lane->first) = ticket;
    lane->last = ticket;
    lane->unclosed = lane->unclosed ? lane->unclosed : ticket;
    ticket->next = NULL;
    ticket->lane = lane;
}

/* Another thread made the ticket, so it is in another core's cache. It can be fetched from there
 * while the driver is busy with the one before. */
static void prefetch(const clf_ticket *ticket) {
    const char *const starts[] = {(const char *)ticket->job, (const char *)ticket->job->devices,
                                  (const char *)ticket->tile};
    for (size_t i = 0; i < CLF_COUNT(starts); i++)
        for (size_t at = 0; at < PREFETCHED_BYTES; at += CACHE_LINE)
            __builtin_prefetch(starts[i] + at, 1);
    __builtin_prefetch(ticket->next, 1);
}

unsigned clf_send(clf_feeder *feeder) {
    feeder->drains = feeder->busy_lanes &&
                     (feeder->drains || clf_fair_lock_is_wanted(&feeder->device->express_lock));
    wave w = {0};
    unsigned sent = 0;
    bool needs_rollback = false;
    clf_ticket *before = NULL, *ticket = feeder->waiting;
    while (ticket && sent < BATCH && !feeder->drains &&
           !(needs_rollback = ticket->job->is_cancelled)) {
        clf_express_lane *lane = clf_choose_lane(feeder, ticket);
        clf_ticket *next = ticket->next;
        if (lane && next)
            prefetch(next);
        if (lane && lane->is_in_wave)
            send_wave(feeder, &w);
        if (!lane) {
            before = ticket;
        } else if (feeder->drains || !admit(feeder, lane, ticket)) {
            feeder->drains = true;
            needs_rollback = ticket->error != NULL;
        } else {
            *(before ? &before->next : &feeder->waiting) = next;
            feeder->last_waiting = next ? feeder->last_waiting : before;
            join(feeder, lane, w.tickets[w.count++] = ticket);
            sent++;
        }
        ticket = next;
    }
    send_wave(feeder, &w);
    if (needs_rollback)
        clf_roll_back_and_requeue(feeder, NULL);
    return sent + needs_rollback;
}
