/* A submitted launch. The fleet's lock guards every field that changes once the job is running. */
#ifndef CLF_RUNTIME_JOB_H
#define CLF_RUNTIME_JOB_H

#include "plan/schedule.h"
#include "runtime/data/resident.h"
#include "runtime/data/stream.h"
#include "runtime/tiles/tally.h"

typedef enum {
    CLF_JOB_QUEUED,
    CLF_JOB_PLACING, /* One thread has its schedule and parts to itself. */
    CLF_JOB_RUNNING,
    CLF_JOB_EXPRESS, /* A feeder has it, and sets its error without the lock. */
    CLF_JOB_ENDING,  /* One worker is recording its outcome. */
    CLF_JOB_ENDED,
} clf_job_stage;

/* One device's part in a job. */
typedef struct {
    bool in_slab[CLF_MAX_OPERANDS];
    bool refused, fitted;
    bool warms;    /* It is to get ready for later jobs, though it stays in reserve. */
    bool starting; /* A worker is getting it ready. */
    atomic_bool compiled;
    const cl_program *programs; /* Set once its seat is ready. */
    bool shrunk;
    bool lacks_room; /* It refused only for the memory that slabs have. */
    size_t demand;   /* What the job has its pool keep from slabs. */
    double expected; /* The seconds that the whole job should take it, or 0 if not known. */
    uint64_t load;   /* What the job has in its backlog. */

    size_t tiles, steps, failures;
    unsigned busy_tiles;
    double busy_since, busy_seconds;
} clf_part;

struct clf_job {
    atomic_uint references;
    clf_fleet *fleet;
    clf_task *task; /* Released when the job ends, and with it the arrays. */
    clf_use *uses;  /* One for each operand. */
    int device;     /* That it is pinned to, or CLF_ANY_DEVICE. */

    clf_job *next;
    bool is_listed; /* Among the fleet's `jobs`. */
    uint64_t number;
    unsigned slot;
    clf_job_set named; /* The earlier jobs that the caller gave, whose failure is its own. */
    _Atomic clf_job_stage stage;
    pthread_cond_t ended;
    clf_notice *notices;
    clf_error *error;
    clf_error *setback; /* The last failure of a device, whether or not the job went on. */
    bool withdrawn;     /* It was cancelled in the queue, so there is nothing to wait for. */
    double submitted_at, ended_at;

    struct clf_ticket *ticket; /* If it is express. */
    uint64_t lapses;           /* The fleet's, as it began to be placed. */
    bool may_be_express, may_follow;
    atomic_bool is_cancelled;
    _Atomic double spin_from, spin_until; /* When a caller that waits for it should not sleep. */
    atomic_int attendance;                /* A clf_attendance. */

    clf_schedule schedule;
    clf_part *parts;       /* One for each device. */
    clf_traffic *traffic;  /* Likewise. */
    uint64_t kind, lineup; /* Its keys in the history, and its turn there. */
    uint32_t turn, family_turn;
    uint64_t seating; /* The fleet's count of them as of its own, or 0 if devices had other work. */
    bool holds_arrays;
    bool runs_alone; /* Slabs left it no room, so it waits for all others, and evicts them. */
    unsigned anchor; /* If it is anchored, a device that had a share. */
    unsigned hands;  /* Workers that have one of its tiles. */

    clf_stream *streams; /* One for each operand, once it has been placed other than as express. */
    bool has_reader, has_writer;
    bool reading, writing;   /* A worker is in the readers, or in the writers. */
    bool copies_due;         /* The task's last copies are still to be made. */
    struct clf_tile *parked; /* Tiles that have run and wait for the writers, in order. */
    struct clf_tile *failed; /* They keep what was read for them. The list grows at its head. */
    size_t steps_read;

    clf_tally *tally; /* Or NULL. */
    bool tally_due;   /* It is still to be closed, for this task. */
    unsigned round;   /* The sequels that the job has gone on to. */
};

/* What the devices' pools know a whole operand's buffer by. */
static inline const void *clf_job_whole_key(const clf_job *job, unsigned operand) {
    return &job->uses[operand];
}

/* Likewise, for the scratch that its tiles share. */
static inline const void *clf_job_scratch_key(const clf_job *job) {
    return job;
}

/* Whether it has ended, as callers see it. The caller holds the fleet's lock. */
static inline bool clf_job_is_over(const clf_job *job) {
    return job->stage == CLF_JOB_ENDED || job->withdrawn;
}

void clf_job_retain(clf_job *job);
void clf_job_drop(clf_job *job);

/* Gives the job the task of its first round, or of its next. */
void clf_job_set_task(clf_job *job, clf_task *task);

bool clf_job_open_streams(clf_job *job, clf_error **error);

/* Keeps the slabs of its resident arrays from being evicted, or stops doing so. */
void clf_job_hold_arrays(clf_job *job, bool holds);

/* Fails if a failed job was to write what it reads. */
bool clf_job_check_inputs(const clf_job *job, clf_error **error);

void clf_job_fail_as_cancelled(clf_job *job);

#endif
