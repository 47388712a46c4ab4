/* A submitted launch. docs/design.md has its states, and who owns it in each.
 *
 * The fleet's lock guards a job that is queued or running. In the states Placing, Express and
 * Ending, and while a round closes, one thread owns `schedule`, `devices`, `model`, `io`, `round`
 * and the tasks, and changes them without the lock. `queue`, `callbacks` and the counts for
 * clf_job_usage always need the lock. An active worker may read `task`, and its device's `setup`,
 * without it. */
#ifndef CLF_RUNTIME_JOB_H
#define CLF_RUNTIME_JOB_H

#include "plan/schedule.h"
#include "runtime/data/resident.h"
#include "runtime/data/stream.h"
#include "runtime/tiles/accumulator.h"

typedef enum {
    CLF_JOB_QUEUED,
    CLF_JOB_PLACING, /* One thread is choosing its devices, and owns its schedule meanwhile. */
    CLF_JOB_RUNNING, /* Workers take its tiles. */
    CLF_JOB_EXPRESS, /* A feeder owns it, and sets its error without the lock. */
    CLF_JOB_ENDING,  /* One worker is recording its outcome. */
    CLF_JOB_ENDED,
} clf_job_state;

/* How a round's task runs on one device. */
typedef struct {
    bool in_slab[CLF_MAX_OPERANDS]; /* Which operands it uses in its slabs. */
    bool fitted;                    /* The size of its tiles has been chosen. */
    bool lacks_room;                /* No tile fits, but one would without the slabs. */
    const cl_program *programs;     /* Set once the device is ready. */
} clf_job_setup;

/* One device's part in a job. */
typedef struct {
    /* These two start afresh in each round. */
    clf_participant participant; /* All that the scheduler sees. */
    clf_job_setup setup;

    bool refused;         /* It can't run the task, or has failed at it. */
    bool shrunk;          /* It ran out of memory, and the user has been told. */
    bool warms;           /* It stays in reserve, but is to build the programs for later jobs. */
    bool starting;        /* A worker is making its context or building its programs. */
    bool starts_beside;   /* Another device has the job meanwhile. Only a start's draft has this. */
    atomic_bool compiled; /* A program was not in the cache. That worker sets this unlocked. */
    size_t demand;        /* The bytes that its pool keeps free of slabs, for the job's tiles. */
    uint64_t load;        /* What the job has added to its backlog. */

    /* For clf_job_usage. */
    size_t tiles, steps, failures;
    unsigned busy_tiles;
    double busy_since, busy_seconds;
    clf_traffic traffic; /* Its counts are atomic. */
} clf_job_device;

/* The job's place among the unfinished ones. queue.c owns this. */
typedef struct {
    unsigned slot;     /* In the fleet's graph. */
    clf_job_set named; /* The jobs that the caller told it to follow. If one fails, so does this. */
    bool is_listed;    /* It is among the fleet's `jobs`, which workers look through. */
    clf_job *next;     /* In that list. */
    bool withdrawn;    /* It was cancelled before it started, so callers need not wait for it. */
    bool runs_alone;   /* Slabs left it no room, so it waits for all other jobs and evicts them. */
} clf_job_queue;

/* The job's use of the express path. The fleet's lock guards the two flags and `rollbacks`. The
 * ticket belongs to the placing thread, and then to the feeder. */
typedef struct {
    bool is_allowed;            /* Its task suits the path, and it has not failed there. */
    bool may_follow;            /* It may be sent right behind the jobs that it depends on. */
    struct clf_ticket *ticket;  /* NULL unless it is express. */
    uint64_t rollbacks;         /* The fleet's count of rollbacks when the job's placing began. */
    double ran_from, ran_until; /* An estimate, which is set as its ticket ends. */

    /* Between these times a caller that waits for it spins. These three need no lock. */
    _Atomic double spin_from, spin_until;
    atomic_int spin_state; /* A clf_spin_state. */
} clf_job_express;

/* The job's keys in the performance model. They are set as it is placed. */
typedef struct {
    uint64_t kind; /* A hash shared by jobs that should take about as long, or 0 until known. */
    uint64_t device_set;     /* A hash of the kind, and of the devices that the job starts on. */
    uint32_t ordinal;        /* It is the nth job of its kind. */
    uint32_t family_ordinal; /* Likewise, of its task's family. */
    /* The fleet's placement counter when this job was placed, or 0 if a device was busy. It tells
     * whether the job ran alone. */
    uint64_t placement;
} clf_job_model;

/* The job's readers and writers. The one worker that has set `reading`, or `writing`, calls them
 * without the lock. */
typedef struct {
    clf_stream *streams; /* One for each operand, once it has been placed other than as express. */
    bool has_reader, has_writer;
    bool reading, writing;
    size_t steps_read;
    struct clf_tile *parked; /* Tiles that have run and wait for the writers, in order. */
    struct clf_tile *failed; /* Tiles that failed, newest first. They keep their readers' rows. */
} clf_job_io;

/* A round is the run of one task. A job has several if its accumulator gives it continuations. */
typedef struct {
    unsigned number;   /* From 0. */
    bool holds_arrays; /* The slabs of its resident arrays can't be evicted. */
    unsigned anchor;   /* If the schedule is anchored, a device that had a share. */
    bool closing_due;  /* clf_job_close_round has work to do. */
} clf_job_round;

struct clf_job {
    /* These never change once it has been submitted. */
    clf_fleet *fleet;
    uint64_t number;    /* From 1, in the order of submission. */
    clf_use *uses;      /* One for each operand of its first task. They cover all its rounds. */
    const void *values; /* The launch's. */
    double submitted_at;

    /* These can be read without the lock. */
    atomic_uint references;
    _Atomic clf_job_state state;
    atomic_bool is_cancelled;

    /* The first round's task, and the current round's. They are released as the job ends, and with
     * them the arrays. */
    clf_task *first_task, *task;
    clf_accumulator *accumulator; /* Or NULL. It has a lock of its own. */
    /* The device that it is pinned to, or CLF_ANY_DEVICE. Placing sets this for a move of bytes. */
    int device;
    clf_schedule schedule;
    clf_job_device *devices; /* One for each device. */
    /* The number of workers that have released the lock to work on it. A round closes only when
     * there are none. */
    unsigned active_workers;

    clf_job_queue queue;
    clf_job_express express;
    clf_job_model model;
    clf_job_io io;
    clf_job_round round;

    /* Its outcome. */
    clf_error *error;
    clf_error *device_error; /* The last failure of a device, whether or not the job went on. */
    double ended_at;
    pthread_cond_t ended;
    clf_callback *callbacks; /* Its callbacks, until it ends and they become due. */
};

/* What the devices' pools know a whole operand's buffer by. */
static inline const void *clf_job_whole_key(const clf_job *job, unsigned operand) {
    return (const char *)job + 1 + operand;
}

/* Likewise, for the scratch that its tiles share. */
static inline const void *clf_job_scratch_key(const clf_job *job) {
    return job;
}

/* Whether it has ended, as callers see it. The caller holds the fleet's lock. */
static inline bool clf_job_is_over(const clf_job *job) {
    return job->state == CLF_JOB_ENDED || job->queue.withdrawn;
}

void clf_job_retain(clf_job *job);
void clf_job_drop(clf_job *job);

/* Gives the job the task of its first round, or of its next. */
void clf_job_set_task(clf_job *job, clf_task *task);

bool clf_job_open_streams(clf_job *job, clf_error **error);

/* Keeps the slabs of its resident arrays from being evicted, or stops doing so. */
void clf_job_hold_arrays(clf_job *job, bool holds);

/* Brings a region of an operand to the host, if it is resident. What `holder` has stays there,
 * unless that is NULL. */
bool clf_job_fetch(clf_job *job, unsigned operand, const clf_region *region,
                   const clf_device *holder, clf_error **error);

/* Fails if a failed job was to write what it reads. */
bool clf_job_check_inputs(const clf_job *job, clf_error **error);

/* When a job that has ended began to run, and when it stopped. */
void clf_job_span(const clf_job *job, double *begin, double *end);

void clf_job_fail_as_cancelled(clf_job *job);

#endif
