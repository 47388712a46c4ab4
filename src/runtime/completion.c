#include "runtime/completion.h"

#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/readiness.h"
#include "runtime/tiles/tile.h"

#include <inttypes.h>
#include <stdlib.h>

static void free_tiles(clf_tile **list) {
    while (*list) {
        clf_tile *tile = *list;
        *list = tile->next;
        clf_tile_free(tile);
    }
}

void clf_job_wind_up(clf_job *job) {
    CLF_ASSERT_NOT_HELD(&job->fleet->lock);
    free_tiles(&job->io.parked);
    free_tiles(&job->io.failed);
    clf_backlog_clear(job);
    clf_job_hold_arrays(job, false);
    for (unsigned i = 0; i < job->fleet->device_count; i++) {
        clf_waive_demand(job, i);
        if (!job->express.ticket)
            clf_pool_forget(&job->fleet->devices[i].pool, clf_job_scratch_key(job));
    }
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        bool is_shared = job->task->operands[i].whole && !job->express.ticket;
        for (unsigned d = 0; is_shared && d < job->fleet->device_count; d++)
            clf_pool_forget(&job->fleet->devices[d].pool, clf_job_whole_key(job, i));
        if (job->io.streams)
            clf_stream_destroy(&job->io.streams[i]);
    }
    free(job->io.streams);
    job->io.streams = NULL;
}

/* A device that the job has lost stays out of it. */
void clf_job_go_on(clf_job *job, clf_task *continuation) {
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
    clf_job_wind_up(job);
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (job->devices[i].tiles && !job->devices[i].failures)
            clf_status_succeed(&job->fleet->statuses[i]);
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (clf_operand_written(operand))
            clf_storage_record(operand->array.storage, operand->array.bytes, job->error);
    }
    if (job->accumulator && job->accumulator->clear)
        job->accumulator->clear(job->accumulator);
    clf_task_release(job->task);
    job->task = NULL;
}
