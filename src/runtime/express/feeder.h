/* A device's feeder: the one thread that makes the driver's calls for its express jobs. Sixteen
 * threads that make their own calls get a third as many jobs through NVIDIA's driver. */
#ifndef CLF_RUNTIME_EXPRESS_FEEDER_H
#define CLF_RUNTIME_EXPRESS_FEEDER_H

#include "runtime/express/ticket.h"

typedef struct clf_express_lane {
    clf_lane lane;
    clf_ticket *first, *last; /* Sent and not collected, in order. */
    clf_ticket *unclosed;     /* The first ticket with no event behind it yet, or NULL. */
    unsigned count, depth;    /* The number of tickets, and its limit. */
    double seconds;           /* The time that the tickets should take together. */
    double recent_seconds, recent_jobs;
    double occupancy; /* The last ticket's. */
    double seen_at;   /* When a ticket was last collected. */
    bool is_in_wave, needs_flush;
} clf_express_lane;

typedef struct clf_feeder {
    clf_fleet *fleet;
    clf_device *device;
    pthread_t thread;
    bool started;

    /* The fleet's lock guards these, but the thread empties the inbox without it. */
    pthread_cond_t wake;
    bool asleep;
    clf_job_set given;         /* The jobs that it has accepted, and not ended or rolled back. */
    clf_ticket *_Atomic inbox; /* The newest first. */

    atomic_uint handed_over; /* The number of its jobs that waiting callers are ending. */

    /* The rest is the thread's own. */
    clf_ticket *held[CLF_MAX_JOBS]; /* The tickets that have left the inbox, by their job's slot. */
    clf_ticket *waiting, *last_waiting;            /* Not sent, in order. */
    clf_express_lane lanes[CLF_MAX_EXPRESS_LANES]; /* The first `lanes_used` have been set up. */
    unsigned lane_count, lanes_used, busy_lanes;
    unsigned next_lane, next_look; /* Where the rotations for sending and polling go on from. */
    double occupancy;              /* Of the lanes that are busy, together. */
    unsigned unclosed;             /* The sent tickets with no event behind them yet. */
    double sent_at, active_at;     /* When it last sent a job, and last sent or collected one. */
    bool has_express_lock;
    bool drains; /* Nothing is sent until every lane is idle. */
    clf_staging_buffer *zeros;
} clf_feeder;

bool clf_feeders_start(clf_fleet *fleet, clf_error **error);

/* Joins the threads of a fleet that is closing, even if only some were started. */
void clf_feeders_stop(clf_fleet *fleet);

/* The ticket of the job in `slot`, which `ticket` was to follow. It is NULL if that job has left
 * the feeder, even if a newer job now has its slot. */
static inline clf_ticket *clf_feeder_leader(const clf_feeder *feeder, const clf_ticket *ticket,
                                            unsigned slot) {
    clf_ticket *other = feeder->held[slot];
    return other && other->job->number < ticket->job->number ? other : NULL;
}

#endif
