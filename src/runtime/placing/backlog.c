#include "runtime/placing/backlog.h"

#include <math.h>

/* Backlogs are whole numbers, so that they come back to exactly 0. */
#define TICKS 1e9
#define MOST_SECONDS 1e6

double clf_backlog_seconds(const clf_fleet *fleet, unsigned device) {
    return (double)fleet->standings[device].backlog / TICKS;
}

bool clf_backlog_is_on_host(const clf_fleet *fleet) {
    for (unsigned i = 0; i < fleet->device_count; i++)
        if (fleet->devices[i].traits.kind == CLF_DEVICE_CPU && fleet->standings[i].backlog)
            return true;
    return false;
}

void clf_backlog_add(clf_job *job, double occupancy) {
    const clf_seat *seats = job->schedule.seats;
    double rate = 0;
    for (unsigned i = 0; i < job->schedule.seat_count; i++)
        if (clf_seat_is_active(&seats[i]))
            rate += 1 / (job->parts[i].expected > 0 ? job->parts[i].expected : CLF_UNKNOWN_SECONDS);
    for (unsigned i = 0; i < job->schedule.seat_count; i++) {
        if (!clf_seat_is_active(&seats[i]))
            continue;
        job->parts[i].load = (uint64_t)ceil(fmin(occupancy / rate, MOST_SECONDS) * TICKS);
        job->fleet->standings[i].backlog += job->parts[i].load;
    }
    uint64_t seating = ++job->fleet->seatings;
    job->model.seating = job->model.seating ? seating : 0;
}

void clf_backlog_reduce(clf_job *job, double part) {
    for (unsigned i = 0; i < job->schedule.seat_count; i++) {
        uint64_t *load = &job->parts[i].load;
        uint64_t done = part < 1 ? (uint64_t)((double)*load * part) : *load;
        *load -= done;
        if (done)
            job->fleet->standings[i].backlog -= done;
    }
}

void clf_backlog_clear(clf_job *job) {
    clf_backlog_reduce(job, 1);
}
