#include "runtime/express/collecting.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/express/closing.h"
#include "runtime/express/lane_choice.h"
#include "runtime/express/rollback.h"
#include "runtime/placing/model.h"
#include "runtime/waiting.h"

#include <math.h>

/* Each new sample of a lane's time multiplies the weight of the earlier ones by this. */
#define MEMORY 0.75

/* While several lanes are busy, only every eighth job goes to the performance model. */
#define SAMPLING 8

typedef struct {
    clf_ticket *first, *last;
} ticket_list;

static void append(ticket_list *list, clf_ticket *ticket) {
    ticket->next = NULL;
    *(list->first ? &list->last->next : &list->first) = ticket;
    list->last = ticket;
}

/* The last ticket of the group that starts at `ticket`, or NULL if that is not closed. */
static clf_ticket *group_end(const clf_express_lane *lane, clf_ticket *ticket) {
    if (!ticket || ticket == lane->unclosed)
        return NULL;
    while (!ticket->ends_group)
        ticket = ticket->next;
    return ticket;
}

static bool is_running(const clf_ticket *end) {
    return end->commands.count &&
           clf_command_is_running(&end->commands.list[end->commands.count - 1]);
}

/* Returns whether all of the group went well. */
static bool settle(clf_express_lane *lane, clf_ticket *first, clf_ticket *end) {
    clf_error *error = NULL;
    bool ok = clf_lane_settle_all(&lane->lane, &end->commands, &error);
    for (clf_ticket *ticket = first; ticket != end->next; ticket = ticket->next) {
        if (error)
            clf_error_share(&ticket->error, error);
        ok &= !ticket->error;
    }
    clf_error_release(error);
    return ok;
}

/* Divides the lane's time among its finished tickets, in proportion to their expected times. Jobs
 * are seen to end in uneven batches, so the model's sample also counts the lane's earlier jobs,
 * back to when it was idle. */
static void learn(const clf_feeder *feeder, clf_express_lane *lane, clf_ticket *last, bool ok) {
    double now = clf_now(), expected = 0, seconds = now - fmax(lane->first->sent_at, lane->seen_at);
    for (const clf_ticket *ticket = lane->first; ticket != last->next; ticket = ticket->next)
        expected += ticket->seconds;
    double at = now - seconds;
    for (clf_ticket *ticket = lane->first; ticket != last->next; ticket = ticket->next) {
        ticket->ran_from = at;
        at += ticket->busy_seconds = seconds * ticket->seconds / expected;
    }
    lane->seen_at = now;
    lane->seconds -= expected;
    lane->recent_seconds = MEMORY * lane->recent_seconds + seconds;
    lane->recent_jobs = MEMORY * lane->recent_jobs + expected / last->seconds;
    clf_lane_deepen(lane, lane->recent_seconds / lane->recent_jobs);
    uint32_t ordinal = last->job->model.ordinal;
    if (ok && (feeder->busy_lanes == 1 || ordinal < 4 * SAMPLING || ordinal % SAMPLING == 0))
        clf_model_learn_express(
            last->job, feeder->device,
            lane->recent_seconds / lane->recent_jobs / fmax(feeder->occupancy, 1), now);
}

static bool follows_failure(const clf_feeder *feeder, const clf_ticket *ticket) {
    clf_job_set after = ticket->after;
    for (unsigned slot; clf_job_set_take(&after, &slot);) {
        const clf_ticket *leader = clf_feeder_leader(feeder, ticket, slot);
        if (leader && (leader->error || leader->is_tainted))
            return true;
    }
    return false;
}

static bool hand_over(clf_feeder *feeder, clf_ticket *ticket) {
    if (ticket->job->express.spin_state != CLF_SPINNING || !clf_job_set_is_empty(&ticket->after))
        return false;
    feeder->handed_over++;
    if (clf_job_hand_over(ticket->job))
        return true;
    feeder->handed_over--;
    return false;
}

/* A job must end after those that it followed, and a waiting caller may still be ending one of
 * them. */
static void await_leaders(const clf_feeder *feeder, const clf_ticket *list) {
    for (; list && feeder->handed_over; list = list->next)
        while (feeder->handed_over && !clf_job_set_is_empty(&list->after))
            clf_relax();
}

static void take_first(clf_feeder *feeder, clf_express_lane *lane, bool ok, ticket_list *done,
                       ticket_list *failed) {
    clf_ticket *ticket = lane->first;
    lane->first = ticket->next;
    lane->count--;
    ticket->next = NULL;
    /* The job may end only after the express lock has gone to a tile that wants the same memory. */
    clf_execution_unwrap(ticket->run);
    ticket->is_tainted = !ok && follows_failure(feeder, ticket);
    if (ticket->error || ticket->is_tainted) {
        append(failed, ticket);
        return;
    }
    feeder->held[ticket->job->queue.slot] = NULL;
    if (!hand_over(feeder, ticket))
        append(done, ticket);
}

/* After a failure this collects every ticket on the lane, since any may have followed the failed
 * job. */
static bool collect_lane(clf_feeder *feeder, clf_express_lane *lane, bool blocks, ticket_list *done,
                         ticket_list *failed) {
    clf_ticket *last = NULL, *end;
    bool ok = true;
    while ((end = group_end(lane, last ? last->next : lane->first)) &&
           (!ok || (blocks && !last) || !is_running(end))) {
        ok &= settle(lane, last ? last->next : lane->first, end);
        last = end;
        if (!ok)
            clf_close_lane(feeder, lane);
    }
    if (!last)
        return false;
    learn(feeder, lane, last, ok);
    for (const clf_ticket *rest = last->next; lane->first != rest;)
        take_first(feeder, lane, ok, done, failed);
    if (!lane->first) {
        feeder->occupancy = --feeder->busy_lanes ? feeder->occupancy - lane->occupancy : 0;
        lane->occupancy = lane->seconds = lane->recent_seconds = lane->recent_jobs = 0;
    }
    return true;
}

/* A CPU's driver sleeps as it waits, and wakes sooner than a nap would end. */
static bool should_block(const clf_feeder *feeder) {
    return feeder->device->traits.kind == CLF_DEVICE_CPU && feeder->busy_lanes == 1 &&
           clf_feeder_is_full(feeder);
}

/* Polling a lane takes a driver's call, so polling stops early when a new job could be sent. */
bool clf_collect(clf_feeder *feeder, bool may_block) {
    ticket_list done = {0}, failed = {0};
    bool has_any = false, blocks = may_block && should_block(feeder);
    for (unsigned tries = 0; tries < feeder->lanes_used; tries++) {
        clf_express_lane *lane = &feeder->lanes[feeder->next_look++ % feeder->lanes_used];
        if (lane->first == lane->unclosed)
            continue;
        if (collect_lane(feeder, lane, blocks, &done, &failed))
            has_any = true;
        else if (feeder->inbox && !clf_feeder_is_full(feeder))
            break;
    }
    await_leaders(feeder, done.first);
    await_leaders(feeder, failed.first);
    if (done.first)
        clf_tickets_end(done.first);
    if (failed.first)
        clf_roll_back_and_requeue(feeder, failed.first);
    return has_any;
}
