/* The state of one job's schedule, as plain numbers. device_set.h chooses the devices that the job
 * starts on, and schedule.h runs it. */
#ifndef CLF_PLAN_PARTICIPANT_H
#define CLF_PLAN_PARTICIPANT_H

#include "plan/estimate.h"
#include "plan/pace.h"
#include "plan/range_set.h"
#include "plan/tiling.h"

typedef enum {
    CLF_PARTICIPANT_OUT,     /* The device has no part in the job, or no longer has. */
    CLF_PARTICIPANT_RESERVE, /* It is called if the job turns out to need it. */
    CLF_PARTICIPANT_CALLED,  /* It is starting up and building. */
    CLF_PARTICIPANT_READY,
} clf_participant_state;

/* What decides whether the job starts on a device. The caller sets all but `seconds`. */
typedef struct {
    bool eligible;      /* The job may start on it. Such a device is not out. */
    double delay;       /* Seconds to add to its start: its backlog, and moving data to it. */
    clf_estimate busy;  /* The time that it would be busy for if it had the whole job. */
    clf_estimate alone; /* The times of jobs that started on it alone, from start to end. */
    double seconds;     /* `busy`, or a hopeful guess at it, or 0 if no device has been timed. */
} clf_prospects;

/* One device's part in one job. */
typedef struct {
    clf_participant_state state;

    /* The device. */
    clf_nominal nominal;
    clf_tiling tiling; /* Set by the time that it is ready. */
    double start;      /* The seconds that it should take to get ready. */
    bool last_resort;  /* As a reserve, it is called only if no other device is left. */
    bool displays;     /* It drives a display. */
    bool on_host;      /* It is a CPU, so it runs on the cores that copy the others' data. */
    bool is_gpu;

    clf_prospects prospects;

    /* Its progress. */
    double called_at;
    bool late;    /* It was called from the reserve. */
    bool trusted; /* Its prior pace is from jobs that had the same device set. */
    clf_pace pace;
    unsigned running; /* Its tiles under way. */
    size_t issued;    /* The steps that it has been given. */

    /* Its share, unless the job is pulled. */
    double weight;   /* Shares are in proportion to this. */
    clf_range share; /* The steps of it that have not been issued. */
} clf_participant;

typedef enum {
    CLF_PULLED,     /* Devices pull tiles in order, as their lanes become free. */
    CLF_CYCLIC,     /* Tiles go in order, each to the device that has had least of its share. */
    CLF_SHARED_OUT, /* Each device works through consecutive steps of its own. */
    CLF_ANCHORED,   /* Likewise, on data in its slabs. Steps that it gives back are run last. */
} clf_division;

/* The test of whether CPU devices slow the others by more than they add. See contention.h. */
typedef struct {
    enum {
        CLF_PROBE_WORKING,   /* The CPUs take tiles. */
        CLF_PROBE_DRAINING,  /* They finish those that they have. */
        CLF_PROBE_MEASURING, /* The job is timed without them. */
        CLF_PROBE_RESTING,   /* It was faster so, and they stay paused. */
    } phase;
    double since, done; /* When the phase began, and the job's steps that were done by then. */
    double until;       /* When the phase may end, or 0 before the first review. */
    double rate;        /* The job's steps a second, while the CPUs last worked. */
} clf_contention_probe;

typedef struct {
    clf_participant *const *participants; /* One for each device. */
    unsigned device_count;
    size_t steps, grain;
    size_t period;      /* If not 0, a tile lies within one period or is whole periods. */
    size_t fixed_steps; /* The caller's choice of tile, or 0. */
    size_t lookahead;   /* If not 0, no tile starts this many steps past `committed`. */
    bool adapts;        /* Sizes and shares follow the paces. */
    clf_division division;
    double began_at;
    double patience; /* The job is overdue after so many seconds, and may then call reserves. */

    size_t next;            /* The first step not yet issued, if the job is pulled or cyclic. */
    clf_range_set returned; /* Steps that were given back, to be issued again. */
    size_t left;            /* All the steps that are still to be issued. */
    size_t committed;       /* The number of steps that are done for good. */
    clf_contention_probe probe;
} clf_schedule;

static inline bool clf_participant_is_active(const clf_participant *participant) {
    return participant->state >= CLF_PARTICIPANT_CALLED;
}

/* Has the job start on the device, or leaves the device in reserve. One that is not eligible stays
 * as it is. */
static inline void clf_participant_choose(clf_participant *participant, bool is_chosen) {
    if (participant->prospects.eligible)
        participant->state = is_chosen ? CLF_PARTICIPANT_CALLED : CLF_PARTICIPANT_RESERVE;
}

/* The seconds until it could begin on a job that is being placed. */
static inline double clf_participant_wait(const clf_participant *participant) {
    return participant->start + participant->prospects.delay;
}

/* The seconds that the whole job should take it, or 0 if not known. */
static inline double clf_participant_expected(const clf_participant *participant) {
    const clf_prospects *prospects = &participant->prospects;
    return prospects->busy.runs ? prospects->busy.seconds : prospects->seconds;
}

/* The fewest steps that a device is given as its part of the job. */
static inline size_t clf_smallest_share(const clf_schedule *schedule) {
    size_t steps = clf_min(clf_max(schedule->fixed_steps, 1), schedule->steps);
    return clf_round_up(steps, schedule->grain);
}

#endif
