#include "runtime/job.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/tiles/copies.h"

#include <stdlib.h>

void clf_job_set_task(clf_job *job, clf_task *task) {
    job->task = task;
    job->round.closing_due =
        clf_has_copies(task, true) || (job->accumulator && job->accumulator->close);
    job->schedule.period = task->period;
    job->schedule.steps = task->steps;
    job->schedule.grain = task->grain;
    job->io.has_reader = job->io.has_writer = false;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_storage_kind kind = task->operands[i].array.storage->kind;
        job->io.has_reader |= !task->operands[i].untiled && kind == CLF_STORAGE_READER;
        job->io.has_writer |= !task->operands[i].untiled && kind == CLF_STORAGE_WRITER;
    }
}

bool clf_job_open_streams(clf_job *job, clf_error **error) {
    if (job->io.streams)
        return true;
    job->io.streams = calloc(clf_max(job->task->operand_count, 1), sizeof *job->io.streams);
    for (unsigned i = 0; job->io.streams && i < job->task->operand_count; i++)
        clf_stream_init(&job->io.streams[i], job->task->operands[i].array.storage);
    return clf_allocated(job->io.streams, error);
}

void clf_job_hold_arrays(clf_job *job, bool holds) {
    for (unsigned i = 0; holds != job->round.holds_arrays && i < job->task->operand_count; i++)
        if (job->task->operands[i].array.storage->slabs)
            (holds ? clf_storage_hold : clf_storage_let_go)(job->task->operands[i].array.storage);
    job->round.holds_arrays = holds;
}

/* What a device alone has is valid on no other, so `holder` lacks all of it. */
bool clf_job_fetch(clf_job *job, unsigned operand, const clf_region *region,
                   const clf_device *holder, clf_error **error) {
    clf_storage *storage = job->task->operands[operand].array.storage;
    bool ok = true;
    for (unsigned i = 0; ok && storage->slabs && i < job->fleet->device_count; i++)
        if (&job->fleet->devices[i] != holder)
            ok = clf_resident_fetch_from(storage, i, region, &job->devices[i].traffic, error);
    return ok;
}

bool clf_job_check_inputs(const clf_job *job, clf_error **error) {
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (clf_operand_written(operand))
            continue;
        clf_region region = clf_operand_region(operand);
        if (!clf_storage_check(operand->array.storage, &region, error))
            return false;
    }
    return true;
}

void clf_job_fail_as_cancelled(clf_job *job) {
    CLF_FAIL(&job->error, CLF_ERROR_CANCELLED, "the job was cancelled");
}

void clf_job_span(const clf_job *job, double *begin, double *end) {
    CLF_ASSERT(job->state == CLF_JOB_ENDED);
    bool was_express = job->express.ran_until > 0;
    *end = was_express ? job->express.ran_until : job->ended_at;
    *begin = was_express                  ? job->express.ran_from
             : job->schedule.began_at > 0 ? job->schedule.began_at
                                          : *end;
}

double clf_job_seconds(const clf_job *job) {
    if (!job)
        return 0;
    pthread_mutex_lock(&job->fleet->lock);
    double end = job->state >= CLF_JOB_ENDING || job->queue.withdrawn ? job->ended_at : clf_now();
    pthread_mutex_unlock(&job->fleet->lock);
    return end - job->submitted_at;
}

double clf_job_progress(const clf_job *job) {
    if (!job)
        return 0;
    pthread_mutex_lock(&job->fleet->lock);
    size_t steps = job->schedule.steps;
    double share = steps ? (double)job->schedule.committed / (double)steps
                         : job->state == CLF_JOB_ENDED && !job->error;
    pthread_mutex_unlock(&job->fleet->lock);
    return share;
}

static double measure_of(const clf_job *job, unsigned device, clf_usage measure) {
    const clf_job_device *per_device = &job->devices[device];
    switch (measure) {
    case CLF_USAGE_TILES:
        return (double)per_device->tiles;
    case CLF_USAGE_STEPS:
        return (double)per_device->steps;
    case CLF_USAGE_BYTES_IN:
        return (double)job->devices[device].traffic.in;
    case CLF_USAGE_BYTES_OUT:
        return (double)job->devices[device].traffic.out;
    case CLF_USAGE_BUSY_SECONDS:
        return per_device->busy_seconds +
               (per_device->busy_tiles ? clf_now() - per_device->busy_since : 0);
    case CLF_USAGE_FAILURES:
        return (double)per_device->failures;
    }
    return 0;
}

double clf_job_usage(const clf_job *job, unsigned device, clf_usage measure) {
    if (!job || device >= job->fleet->device_count)
        return 0;
    pthread_mutex_lock(&job->fleet->lock);
    double value = measure_of(job, device, measure);
    pthread_mutex_unlock(&job->fleet->lock);
    return value;
}

void clf_job_retain(clf_job *job) {
    atomic_fetch_add(&job->references, 1);
}

void clf_job_drop(clf_job *job) {
    if (atomic_fetch_sub(&job->references, 1) > 1)
        return;
    clf_error_release(job->error);
    clf_error_release(job->device_error);
    clf_range_set_clear(&job->schedule.returned);
    pthread_cond_destroy(&job->ended);
    clf_accumulator_free(job->accumulator);
    free(job);
}

void clf_job_release(clf_job *job) {
    if (!job)
        return;
    clf_fleet *fleet = job->fleet;
    clf_job_drop(job);
    clf_fleet_release(fleet);
}
