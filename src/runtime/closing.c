#include "runtime/closing.h"

#include "base/clock.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

/* With no more lanes busy than this, each has a channel to itself. */
#define CHANNELS 8

/* A round ends with this many tickets, or this long after its first, or after such a pause. */
#define MOST_UNCLOSED 64
#define LONGEST_UNCLOSED 1e-3
#define PAUSE_SECONDS 50e-6

/* Once a round has had to wait for jobs of another length, there are none for this long. */
#define HASTY_SECONDS 20e-3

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
        clf_lane_mark(&lane->lane, &error);
    else
        clf_lane_flush(&lane->lane, &error);
    lane->needs_flush = lane->lane.skips_events;
    for (clf_ticket *ticket = lane->unclosed; error && ticket; ticket = ticket->next)
        clf_error_share(&ticket->error, error);
    clf_error_release(error);
    take_commands(lane->last);
    lane->unclosed = NULL;
    feeder->open_lanes--;
}

/* Callers that each wait for a job come back once it has ended. So a round waits for the one before
 * it, and then for as many jobs as there were. */
static bool ends_round(const clf_feeder *feeder, bool has_more, double now) {
    if (feeder->unclosed >= MOST_UNCLOSED || feeder->drains)
        return true;
    if (has_more)
        return false;
    if (feeder->crowd <= CHANNELS || now < feeder->hasty_until)
        return feeder->busy_lanes > 1 || !feeder->inbox;
    return feeder->open_lanes == feeder->busy_lanes &&
           (feeder->busy_lanes == feeder->crowd ||
            now > fmax(feeder->active_at, feeder->sent_at) + PAUSE_SECONDS);
}

/* Downloads take the feeder too long for a round of them to pay. */
void clf_close_lanes(clf_feeder *feeder, unsigned sent) {
    if (!feeder->unclosed)
        return;
    double now = clf_now();
    feeder->crowd = (unsigned)clf_max(feeder->crowd, feeder->busy_lanes);
    bool has_more = sent == CLF_MAX_EXPRESS_LANES || (sent && feeder->busy_lanes == 1);
    bool closes_all = ends_round(feeder, has_more, now);
    for (clf_express_lane *lane = feeder->lanes; lane < feeder->lanes + feeder->lanes_used;
         lane++) {
        bool is_late = lane->unclosed && now > lane->unclosed->sent_at + LONGEST_UNCLOSED;
        if (is_late && !closes_all && !has_more)
            feeder->hasty_until = now + HASTY_SECONDS;
        if (lane->unclosed && (closes_all || is_late || lane->last->has_downloads))
            clf_close_lane(feeder, lane);
    }
    if (closes_all)
        feeder->crowd = feeder->busy_lanes;
}
