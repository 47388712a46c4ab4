/* A submitted launch. The fleet's lock guards every field that changes once the job is running. */
#ifndef CLF_RUNTIME_JOB_H
#define CLF_RUNTIME_JOB_H

#include "plan/schedule.h"
#include "runtime/resident.h"
#include "runtime/stream.h"
#include "runtime/task.h"

typedef enum {
    CLF_JOB_QUEUED,
    CLF_JOB_PLACING, /* One worker has its schedule and parts to itself. */
    CLF_JOB_RUNNING,
    CLF_JOB_ENDING, /* One worker is recording its outcome. */
    CLF_JOB_ENDED,
} clf_job_stage;

/* One device's part in a job. */
typedef struct {
    clf_variant variant;
    bool in_slab[CLF_MAX_OPERANDS];
    bool refused, fitted;
    bool warms;    /* It is to get ready for later jobs, though it stays in reserve. */
    bool starting; /* A worker has the variant to itself. */
    atomic_bool compiled;
    cl_program program; /* Set once its seat is ready. */
    bool shrunk;

    size_t tiles, steps, failures;
    unsigned busy_tiles;
    double busy_since, busy_seconds;
} clf_part;

struct clf_job {
    atomic_uint references;
    clf_fleet *fleet;
    clf_task *task; /* Released when the job ends, and with it the arrays. */
    clf_use uses[CLF_MAX_OPERANDS];
    unsigned use_count;

    clf_job *next;
    uint64_t number;
    unsigned blockers; /* Earlier jobs that must end first. */
    clf_job_stage stage;
    clf_error *error;
    clf_error *setback; /* The last failure of a device, whether or not the job went on. */
    bool withdrawn;     /* It was cancelled in the queue, so there is nothing to wait for. */
    double submitted_at, ended_at;

    clf_schedule schedule;
    clf_part *parts;       /* One for each device. */
    clf_traffic *traffic;  /* Likewise. */
    uint64_t kind, lineup; /* Its keys in the history, and its turn there. */
    uint32_t turn, family_turn;
    unsigned anchor; /* If it is anchored, a device that had a share. */
    unsigned hands;  /* Workers that have one of its tiles. */

    clf_stream streams[CLF_MAX_OPERANDS];
    bool has_reader, has_writer;
    bool reading, writing;   /* A worker is in the readers, or in the writers. */
    bool copies_due;         /* The task's last copies are still to be made. */
    struct clf_tile *parked; /* Tiles that have run and wait for the writers, in order. */
    struct clf_tile *failed; /* They keep what was read for them. The list grows at its head. */
    size_t steps_read;
};

/* What the devices' pools know a whole operand's buffer by. */
static inline const void *clf_job_whole_key(const clf_job *job, unsigned operand) {
    return &job->uses[operand];
}

void clf_job_retain(clf_job *job);
void clf_job_drop(clf_job *job);

/* Marks the job's outputs with its outcome, and frees what only a running job needs. */
void clf_job_conclude(clf_job *job);

#endif
