#include "runtime/placing/backlog.h"

#include <math.h>

/* Backlogs are whole nanoseconds, so that they come back to exactly 0. */
#define TICKS 1e9

/* A job counts for no more than this, so that a wild guess can't overflow a backlog. */
#define MOST_SECONDS 1e6

double clf_backlog_seconds(const clf_fleet *fleet, unsigned device) {
    return (double)fleet->statuses[device].backlog / TICKS;
}

bool clf_backlog_is_on_host(const clf_fleet *fleet) {
    for (unsigned i = 0; i < fleet->device_count; i++)
        if (fleet->devices[i].traits.kind == CLF_DEVICE_CPU && fleet->statuses[i].backlog)
            return true;
    return false;
}

static double expected_seconds(const clf_participant *participant) {
    double seconds = clf_participant_expected(participant);
    return seconds > 0 ? seconds : CLF_UNKNOWN_SECONDS;
}

void clf_backlog_add(clf_job *job, double occupancy) {
    clf_participant *const *participants = job->schedule.participants;
    double rate = 0;
    for (unsigned i = 0; i < job->schedule.device_count; i++)
        if (clf_participant_is_active(participants[i]))
            rate += 1 / expected_seconds(participants[i]);
    for (unsigned i = 0; i < job->schedule.device_count; i++) {
        if (!clf_participant_is_active(participants[i]))
            continue;
        job->devices[i].load = (uint64_t)ceil(fmin(occupancy / rate, MOST_SECONDS) * TICKS);
        job->fleet->statuses[i].backlog += job->devices[i].load;
    }
    uint64_t placement = ++job->fleet->placements;
    job->model.placement = job->model.placement ? placement : 0;
}

void clf_backlog_reduce(clf_job *job, double part) {
    for (unsigned i = 0; i < job->schedule.device_count; i++) {
        uint64_t *load = &job->devices[i].load;
        uint64_t done = part < 1 ? (uint64_t)((double)*load * part) : *load;
        *load -= done;
        if (done)
            job->fleet->statuses[i].backlog -= done;
    }
}

void clf_backlog_clear(clf_job *job) {
    clf_backlog_reduce(job, 1);
}
