#include "runtime/express/lane_choice.h"

#include "base/clock.h"

#include <math.h>

/* A lane with so many seconds of work takes no more jobs. The first limit is for a job that must
 * follow one on the lane, and the second for a job that could go on any. */
#define CHAIN_SECONDS 20e-3
#define STACK_SECONDS 2e-3

/* What has been sent can't be cancelled, and may be far slower than its kind. So a lane that has
 * been idle for a while takes few jobs, and more as it sees them end in good time. */
#define FIRST_DEPTH 8
#define GREATEST_DEPTH 64
#define IDLE_SECONDS 1e-3

/* Of jobs that each fill a GPU, so many are enough to overlap their transfers. */
#define GPU_OCCUPANCY 4

void clf_lane_deepen(clf_express_lane *lane, double seconds) {
    double depth = fmin(fmin(2.0 * lane->depth, GREATEST_DEPTH), CHAIN_SECONDS / seconds);
    lane->depth = (unsigned)fmax(depth, 2);
}

static bool has_room(const clf_express_lane *lane, double seconds) {
    return lane->seconds < seconds && lane->count < lane->depth;
}

bool clf_feeder_is_full(const clf_feeder *feeder) {
    double enough = feeder->device->traits.kind == CLF_DEVICE_CPU ? 1 : GPU_OCCUPANCY;
    return feeder->busy_lanes == feeder->lane_count || feeder->occupancy > enough - 1e-6;
}

static clf_express_lane *idle_lane(clf_feeder *feeder) {
    unsigned index = 0;
    while (feeder->lanes[index].first)
        index++;
    clf_express_lane *lane = &feeder->lanes[index];
    if (index == feeder->lanes_used) {
        lane->lane =
            (clf_lane){.device = feeder->device, .role = CLF_ROLE_EXPRESS, .ordinal = index};
        feeder->lanes_used++;
    }
    if (clf_now() > lane->seen_at + IDLE_SECONDS)
        lane->depth = FIRST_DEPTH;
    return lane;
}

/* Lanes are used in rotation. NVIDIA's queues share eight channels, and a kernel that waits for the
 * one before it on its queue holds up all that come after it on the channel. */
static clf_express_lane *next_busy_lane(clf_feeder *feeder) {
    for (unsigned tries = 0; tries < feeder->lanes_used; tries++) {
        clf_express_lane *lane = &feeder->lanes[feeder->next_lane++ % feeder->lanes_used];
        if (lane->first && has_room(lane, STACK_SECONDS))
            return lane;
    }
    return NULL;
}

clf_express_lane *clf_choose_lane(clf_feeder *feeder, const clf_ticket *ticket) {
    clf_express_lane *lane = NULL;
    clf_job_set after = ticket->after;
    for (unsigned slot; clf_job_set_take(&after, &slot);) {
        const clf_ticket *leader = clf_feeder_leader(feeder, ticket, slot);
        if (leader && (!leader->lane || (lane && lane != leader->lane)))
            return NULL;
        lane = leader ? leader->lane : lane;
    }
    if (lane)
        return has_room(lane, CHAIN_SECONDS) ? lane : NULL;
    return clf_feeder_is_full(feeder) ? next_busy_lane(feeder) : idle_lane(feeder);
}

static bool differ_in_grid(const clf_ticket *a, const clf_ticket *b) {
    if (!a->fitting->programs[0] || !b->fitting->programs[0])
        return false;
    /* PoCL takes two programs of one source for the same. */
    bool may_share = a->fitting->programs[0] == b->fitting->programs[0] ||
                     a->job->task->family == b->job->task->family || a->job->task->more_programs ||
                     b->job->task->more_programs;
    return may_share && (!a->fitting->grid_hash || a->fitting->grid_hash != b->fitting->grid_hash);
}

static bool write_one_slab(const clf_ticket *a, const clf_ticket *b) {
    const clf_task *one = a->job->task, *other = b->job->task;
    for (unsigned i = 0; i < one->operand_count; i++)
        for (unsigned j = 0; a->job->uses[i].on_device && j < other->operand_count; j++)
            if (one->operands[i].array.storage == other->operands[j].array.storage &&
                (a->job->uses[i].exclusive || b->job->uses[j].exclusive))
                return true;
    return false;
}

bool clf_ticket_clashes(const clf_feeder *feeder, const clf_express_lane *lane,
                        const clf_ticket *ticket) {
    const clf_traits *traits = &feeder->device->traits;
    if (!traits->needs_like_grids && (traits->shares_buffers || !ticket->has_slabs))
        return false;
    for (const clf_express_lane *at = feeder->lanes; at < feeder->lanes + feeder->lanes_used; at++)
        for (const clf_ticket *other = at == lane ? NULL : at->first; other; other = other->next)
            if (traits->needs_like_grids ? differ_in_grid(ticket, other)
                                         : write_one_slab(ticket, other))
                return true;
    return false;
}
