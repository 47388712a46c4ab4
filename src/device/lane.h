/* A lane is one in-order queue with its own kernel objects and staging, used by one thread at a
 * time. A device's lanes overlap one tile's upload with another's kernel and a third's download. */
#ifndef CLF_DEVICE_LANE_H
#define CLF_DEVICE_LANE_H

#include "device/lane_staging.h"
#include "device/timeline.h"
#include "plan/grid.h"

#define CLF_LANE_EVENTS 16

typedef struct {
    cl_event event; /* Or NULL, if there is no command here. */
    clf_command_info info;
    double enqueued_at;
} clf_command;

/* Commands whose outcome has not been checked, in order. */
typedef struct {
    unsigned count;
    clf_command list[CLF_LANE_EVENTS];
} clf_commands;

/* It starts as zeros, with only `device` and perhaps its role and ordinal set. */
typedef struct {
    clf_device *device;
    clf_role role;
    unsigned ordinal;
    cl_command_queue queue;
    struct clf_lane_kernel *kernels;

    clf_commands pending;
    bool skips_events; /* Only a marker is then pending. It needs a device whose errors stick. */
    size_t launches;   /* Kernels that were enqueued, ever. */

    bool is_timed;
    uint64_t job; /* The number of the job that it is working for, or 0. */

    /* A wait spins only until `spin_until`, and then sleeps between polls. It may end late by a
     * small part of the time since `working_since`. Both may be 0. */
    double spin_until, working_since;

    clf_pinned staging;     /* An express lane has none: its tiles bring their own. */
    char *unpinned_staging; /* Stands in for that until the lane finishes, if none is pinned. */
    clf_command slots[CLF_STAGING_SLOTS]; /* The copy that each is in use for. */
    unsigned next_slot;
    unsigned copiers; /* If over 1, so many threads may copy to or from a slot. */
    const char
        /* CLF_MAX_STAGING_BYTES of zeros, if buffers are to be cleared by copying. Or NULL. */
        *zeros;
} clf_lane;

typedef struct {
    const void *value;
    size_t size;
} clf_kernel_argument;

/* Makes the queue if there is none yet, or if it is stale. The functions below need it. Nothing may
 * be running on a stale one. */
bool clf_lane_open(clf_lane *lane, clf_error **error);
void clf_lane_close(clf_lane *lane);

/* Whether the fleet's timeline has been started or stopped since the queue was made. */
bool clf_lane_is_stale(const clf_lane *lane);

/* The most work-items that a built kernel takes in a group, which its registers may set below the
 * device's limit. Returns 0 if that fails. */
size_t clf_lane_max_group(clf_lane *lane, cl_program program, const char *name, clf_error **error);

bool clf_lane_launch(clf_lane *lane, cl_program program, const char *name, const clf_grid *grid,
                     const clf_kernel_argument *arguments, unsigned count, clf_error **error);

/* Likewise, with a kernel object that the caller has to itself. `name` must outlast the lane. */
bool clf_lane_launch_object(clf_lane *lane, cl_kernel kernel, const char *name,
                            const clf_grid *grid, const clf_kernel_argument *arguments,
                            unsigned count, clf_error **error);

/* Enqueues a command that ends when all before it have. If that fails, it waits for them. */
bool clf_lane_add_marker(clf_lane *lane, clf_error **error);

/* Describes a command that is about to be enqueued, and returns the place for its event. */
cl_event *clf_lane_describe(const clf_lane *lane, clf_command *command, clf_command_info info);

/* These go before and after the enqueueing of a command that is to be pending. */
cl_event *clf_lane_expect(clf_lane *lane, clf_command_info info);
bool clf_lane_track(clf_lane *lane, cl_int status, const char *action, clf_error **error);

/* A driver may hold commands back until this. */
bool clf_lane_flush(clf_lane *lane, clf_error **error);

bool clf_command_is_running(const clf_command *command);

/* Waits for a command, if there is one, checks it, and clears it. */
bool clf_lane_settle(clf_lane *lane, clf_command *command, clf_error **error);

/* Does so for each, even after a failure, and returns whether all succeeded. */
bool clf_lane_settle_all(clf_lane *lane, clf_commands *commands, clf_error **error);

/* Likewise, for every command on the lane. */
bool clf_lane_finish(clf_lane *lane, clf_error **error);

#endif
