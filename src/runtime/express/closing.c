#include "runtime/express/closing.h"

#include "base/clock.h"
#include "base/error.h"

#include <string.h>

/* The lanes are closed once so many tickets are open, and a lane once its first has been for this
 * long. */
#define MOST_UNCLOSED 64
#define LONGEST_UNCLOSED 1e-3

static void take_commands(clf_ticket *ticket) {
    clf_commands *pending = &ticket->lane->lane.pending;
    ticket->commands.count = pending->count;
    memcpy(ticket->commands.list, pending->list, pending->count * sizeof *pending->list);
    pending->count = 0;
    ticket->ends_group = true;
}

void clf_close_lane(clf_feeder *feeder, clf_express_lane *lane) {
    if (!lane->unclosed)
        return;
    for (clf_ticket *ticket = lane->unclosed; ticket; ticket = ticket->next) {
        if (!ticket->error)
            clf_execution_download(ticket->run, &ticket->error);
        feeder->unclosed--;
    }
    clf_error *error = NULL;
    if (lane->lane.skips_events)
        clf_lane_add_marker(&lane->lane, &error);
    else
        clf_lane_flush(&lane->lane, &error);
    lane->needs_flush = lane->lane.skips_events;
    for (clf_ticket *ticket = lane->unclosed; error && ticket; ticket = ticket->next)
        clf_error_share(&ticket->error, error);
    clf_error_release(error);
    take_commands(lane->last);
    lane->unclosed = NULL;
}

/* Lanes stay open only while there is more to send. Waiting for callers that have yet to submit
 * costs more than it gains, and so does holding downloads back. */
void clf_close_lanes(clf_feeder *feeder, unsigned sent) {
    if (!feeder->unclosed)
        return;
    bool has_more = feeder->busy_lanes == 1 ? sent || feeder->inbox : sent == CLF_MAX_EXPRESS_LANES;
    bool closes_all = !has_more || feeder->unclosed >= MOST_UNCLOSED || feeder->drains;
    double late = clf_now() - LONGEST_UNCLOSED;
    for (clf_express_lane *lane = feeder->lanes; lane < feeder->lanes + feeder->lanes_used; lane++)
        if (lane->unclosed &&
            (closes_all || lane->last->has_downloads || lane->unclosed->sent_at < late))
            clf_close_lane(feeder, lane);
}
