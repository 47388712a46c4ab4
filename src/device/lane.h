/* A lane is one in-order queue with its own kernel objects and staging, used by one thread at a
 * time. A device's lanes overlap one tile's upload with another's kernel and a third's download. */
#ifndef CLF_DEVICE_LANE_H
#define CLF_DEVICE_LANE_H

#include "device/pinned.h"
#include "plan/grid.h"

#define CLF_LANE_EVENTS 16
#define CLF_STAGING_SLOTS 2

/* It starts as zeros, with only `device` set. */
typedef struct {
    clf_device *device;
    cl_command_queue queue;
    struct clf_lane_kernel *kernels;

    cl_event pending[CLF_LANE_EVENTS]; /* Commands whose outcome has not been checked. */
    unsigned pending_count;

    size_t launches; /* Kernels that were enqueued, ever. */

    /* A wait spins no later than the first of these times. The second is when the work in hand
     * began: a wait may end late by a small part of the time since then. Both may be 0. */
    double spin_until, working_since;

    clf_pinned staging;
    cl_event slot_events[CLF_STAGING_SLOTS]; /* The copy that each slot is in use for, or NULL. */
    unsigned next_slot;
} clf_lane;

typedef struct {
    const void *value;
    size_t size;
} clf_kernel_argument;

/* Makes the queue if there is none yet. The functions below need it. */
bool clf_lane_open(clf_lane *lane, clf_error **error);
void clf_lane_close(clf_lane *lane);

bool clf_lane_launch(clf_lane *lane, cl_program program, const char *name, const clf_grid *grid,
                     const clf_kernel_argument *arguments, unsigned count, clf_error **error);

/* Takes the outcome of enqueueing a command and, on success, its event, to be checked later. */
bool clf_lane_track(clf_lane *lane, cl_int status, const cl_event *event, const char *action,
                    clf_error **error);

/* A driver may hold commands back until this. */
bool clf_lane_flush(clf_lane *lane, clf_error **error);

/* Waits for the command of `*event`, if that is not NULL, checks it, and clears the event. */
bool clf_lane_settle(clf_lane *lane, cl_event *event, clf_error **error);

/* Waits for every command on the lane, even after a failure, and returns whether all succeeded. */
bool clf_lane_finish(clf_lane *lane, clf_error **error);

#endif
