#include "runtime/completion.h"

#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/readiness.h"
#include "runtime/queue.h"
#include "runtime/tiles/copies.h"
#include "runtime/tiles/tile.h"

#include <inttypes.h>
#include <stdlib.h>

void clf_job_count_commit(clf_job *job, unsigned device, clf_range steps) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    size_t left = job->schedule.steps - job->schedule.committed;
    CLF_ASSERT(clf_range_size(steps) <= left);
    clf_backlog_reduce(job, (double)clf_range_size(steps) / (double)left);
    job->schedule.committed += clf_range_size(steps);
    job->devices[device].tiles++;
    job->devices[device].steps += clf_range_size(steps);
}

static void free_tiles(clf_tile **list) {
    while (*list) {
        clf_tile *tile = *list;
        *list = tile->next;
        clf_tile_free(tile);
    }
}

static void forget_shared_buffers(clf_job *job, clf_pool *pool) {
    clf_pool_forget(pool, clf_job_scratch_key(job));
    for (unsigned i = 0; i < job->task->operand_count; i++)
        if (job->task->operands[i].whole)
            clf_pool_forget(pool, clf_job_whole_key(job, i));
}

/* Frees what the round needed. */
static void wind_up(clf_job *job) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    free_tiles(&job->io.parked);
    free_tiles(&job->io.failed);
    clf_backlog_clear(job);
    clf_job_hold_arrays(job, false);
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_waive_demand(job, i);
        if (job->devices[i].participant.issued)
            forget_shared_buffers(job, &job->fleet->devices[i].pool);
    }
    for (unsigned i = 0; job->io.streams && i < job->task->operand_count; i++)
        clf_stream_destroy(&job->io.streams[i]);
    free(job->io.streams);
    job->io.streams = NULL;
}

static void mark(const clf_operand *operand, clf_error *failure) {
    clf_region region = clf_operand_region(operand);
    clf_storage_record(operand->array.storage, &region, failure);
}

clf_task *clf_job_close_round(clf_job *job, clf_error **error) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    const clf_task *task = job->task;
    clf_task *continuation = NULL;
    if (clf_make_copies(job, true, error) && job->accumulator && job->accumulator->close)
        clf_accumulator_close(job->accumulator, job->first_task, task, &continuation, error);
    if (!continuation)
        return NULL;
    /* The next round may read what this one has written over an earlier job's failure. */
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++)
        if (clf_operand_written(o) && (!o->untiled || o->accumulated))
            mark(o, NULL);
    wind_up(job);
    return continuation;
}

/* A device that the job has lost stays out of it. */
void clf_job_next_round(clf_job *job, clf_task *continuation) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    CLF_ASSERT(!job->io.parked);
    clf_schedule *schedule = &job->schedule;
    for (unsigned i = 0; i < schedule->device_count; i++) {
        clf_job_device *per_device = &job->devices[i];
        per_device->refused =
            per_device->failures && schedule->participants[i]->state == CLF_PARTICIPANT_OUT;
        per_device->warms = false;
        per_device->participant = (clf_participant){0};
        per_device->setup = (clf_job_setup){0};
    }
    schedule->lookahead = schedule->committed = job->io.steps_read = 0;
    schedule->probe = (clf_contention_probe){0};
    job->express.is_allowed = job->express.may_follow = false;
    job->model.kind = 0;
    job->round.number++;
    if (job->task != job->first_task)
        clf_task_release(job->task);
    clf_job_set_task(job, continuation);
}

static void log_outcome(const clf_job *job) {
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        size_t in = job->devices[i].traffic.in, out = job->devices[i].traffic.out;
        if (in || out)
            CLF_LOG(job->fleet, CLF_LOG_INFO,
                    "job %" PRIu64 " moved %zu bytes to device %u, and %zu from it", job->number,
                    in, i, out);
    }
    CLF_LOG(job->fleet, CLF_LOG_INFO, "job %" PRIu64 " %s%s", job->number,
            job->error ? "failed: " : "is done", job->error ? clf_error_message(job->error) : "");
}

void clf_job_conclude(clf_job *job) {
    CLF_ASSERT(job->state == CLF_JOB_ENDING || job->state == CLF_JOB_EXPRESS);
    if (clf_logs(job->fleet, CLF_LOG_INFO))
        log_outcome(job);
    wind_up(job);
    clf_task *first = job->first_task;
    for (const clf_operand *o = first->operands; o < first->operands + first->operand_count; o++)
        if (clf_operand_is_output(o))
            mark(o, job->error);
    if (job->accumulator)
        clf_accumulator_clear(job->accumulator);
    if (job->task != first)
        clf_task_release(job->task);
    clf_task_release(first);
    job->task = job->first_task = NULL;
}

void clf_job_end(clf_job *job) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (job->devices[i].tiles && !job->devices[i].failures)
            clf_status_succeed(&job->fleet->statuses[i]);
    clf_queue_remove(job);
}
