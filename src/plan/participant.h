/* The state of one job's schedule, as plain numbers. schedule.h has what changes it. */
#ifndef CLF_PLAN_PARTICIPANT_H
#define CLF_PLAN_PARTICIPANT_H

#include "plan/pace.h"
#include "plan/range_set.h"
#include "plan/tiling.h"

typedef enum {
    CLF_PARTICIPANT_OUT,     /* The device has no part in the job, or no longer has. */
    CLF_PARTICIPANT_RESERVE, /* It is called if the job turns out to need it. */
    CLF_PARTICIPANT_CALLED,  /* It is starting up and building. */
    CLF_PARTICIPANT_READY,
} clf_participant_state;

/* A participant is one device, as the schedule of one job sees it. */
typedef struct {
    clf_participant_state state;
    clf_tiling tiling; /* Set by the time that it is ready. */
    clf_nominal nominal;
    double start;     /* The seconds that it should take to get ready. */
    bool last_resort; /* As a reserve, it is called only if no other is left. */
    bool displays;    /* It drives a display. */
    bool on_host;     /* It runs on the cores that feed the others. */

    double expected;
    double called_at;
    bool late;    /* It was called from the reserve. */
    bool trusted; /* Its prior pace is from jobs that were run as this one is. */
    clf_pace pace;
    unsigned running; /* Its tiles under way. */
    size_t issued;    /* The steps that it has been given. */

    double speed;    /* Relative to the others. Shares follow it. */
    clf_range share; /* What is left of its share, in a divided job. */
} clf_participant;

typedef enum {
    CLF_PULLED,     /* Devices pull tiles in order, as their lanes become free. */
    CLF_CYCLIC,     /* Tiles go in order, each to the device that has had least of its share. */
    CLF_SHARED_OUT, /* Each device works through a stretch of its own. */
    CLF_ANCHORED,   /* Likewise, and its data is there, so what it gives back has to wait. */
} clf_division;

/* The probe of whether devices on the host's cores slow the others by more than they add. */
typedef struct {
    enum {
        CLF_PROBE_WORKING,
        CLF_PROBE_DRAINING,
        CLF_PROBE_MEASURING,
        CLF_PROBE_RESTING
    } stage;
    double since, done; /* When the stage began, and all the steps that were done by then. */
    double until;
    double rate; /* Steps a second, while they last worked. */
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
    double began_at, patience; /* Reserves are not called for speed until so many seconds in. */

    size_t next;            /* The first step not yet issued, unless each has a stretch. */
    clf_range_set returned; /* Steps that were given back, to be issued again. */
    size_t left;            /* All the steps that are still to be issued. */
    size_t committed;       /* The number of steps that are done for good. */
    clf_contention_probe probe;
} clf_schedule;

static inline bool clf_participant_is_active(const clf_participant *participant) {
    return participant->state >= CLF_PARTICIPANT_CALLED;
}

/* The seconds that the whole job should take it, or 0 if not known. */
static inline double clf_participant_expected(const clf_participant *participant) {
    return participant->expected;
}

/* The fewest steps that a device is given as its part of the job. */
static inline size_t clf_smallest_share(const clf_schedule *schedule) {
    size_t steps = clf_min(clf_max(schedule->fixed_steps, 1), schedule->steps);
    return clf_round_up(steps, schedule->grain);
}

#endif
