/* An express job on its way through a feeder, and the two ways in which that ends. */
#ifndef CLF_RUNTIME_EXPRESS_TICKET_H
#define CLF_RUNTIME_EXPRESS_TICKET_H

#include "runtime/tiles/execute.h"

typedef struct clf_ticket {
    struct clf_ticket *next;
    clf_job *job;
    clf_device *device;
    const clf_fitting *fitting;
    clf_tile *tile;
    double seconds;   /* What it should take. */
    double occupancy; /* The part of the device that it takes. */
    bool has_slabs, has_downloads;
    clf_job_set after; /* What it waited for when it was accepted. */

    struct clf_express_lane *lane; /* NULL until it is sent. */
    clf_execution *run;
    double sent_at, busy_seconds;
    bool is_launched;
    bool ends_group; /* Once its commands have ended, so has all before it on the lane. */
    bool is_tainted; /* It followed a job that failed. */
    clf_error *error;
    clf_commands commands; /* It comes last, since its list is not cleared. */
} clf_ticket;

/* Returns NULL if memory runs out. */
clf_ticket *clf_ticket_new(clf_job *job, clf_device *device, const clf_fitting *fitting);
void clf_ticket_free(clf_ticket *ticket);

/* Whether the operand is in a slab, and the tile has some of it. */
static inline bool clf_ticket_has_slab(const clf_ticket *ticket, unsigned operand) {
    return ticket->job->uses[operand].on_device && ticket->fitting->plan.regions[operand].count;
}

/* Commits a list of tickets that have run well, in order, and ends their jobs. */
void clf_tickets_end(clf_ticket *list);

/* Takes back what a ticket that failed, or was tainted, has done to the slabs. `cause` is the
 * failure. */
void clf_ticket_roll_back(const clf_ticket *ticket, clf_error *cause);

#endif
