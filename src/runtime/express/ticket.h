/* An express job on its way through a feeder. */
#ifndef CLF_RUNTIME_EXPRESS_TICKET_H
#define CLF_RUNTIME_EXPRESS_TICKET_H

#include "runtime/tiles/execute.h"

typedef struct clf_ticket {
    struct clf_ticket *next;
    clf_job *job;
    clf_device *device;
    const clf_fitting *fitting;
    clf_tile *tile;
    double seconds;   /* The time that the job should take. */
    double occupancy; /* The part of the device that it takes. */
    bool has_slabs, has_downloads;
    clf_job_set after; /* The jobs that it waited for when it was accepted. */

    struct clf_express_lane *lane; /* NULL until it is sent. */
    clf_execution *run;
    double sent_at, ran_from, busy_seconds;
    bool ends_group; /* Its `commands` vouch for all earlier tickets on the lane too. */
    bool is_tainted; /* It followed a job that failed. */
    clf_error *error;
    clf_commands commands; /* It comes last, since its list is not cleared. */
} clf_ticket;

/* Returns NULL if memory runs out. */
clf_ticket *clf_ticket_new(clf_job *job, clf_device *device, const clf_fitting *fitting);
void clf_ticket_free(clf_ticket *ticket);

/* Gives stand-ins to the operands that the tile has failed to wrap, where it can, since to map a
 * buffer would hold up the feeder. */
void clf_ticket_stage_unwrappable(clf_ticket *ticket);

/* Commits a list of tickets that have run well, in order, and ends their jobs. */
void clf_tickets_end(clf_ticket *list);

#endif
