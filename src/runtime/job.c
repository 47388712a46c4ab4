#include "runtime/job.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/copies.h"
#include "runtime/launch.h"
#include "runtime/queue.h"
#include "runtime/tile.h"
#include "runtime/worker.h"

#include <stdlib.h>

static clf_job *new_job(clf_fleet *fleet, clf_error **error) {
    clf_job *job = calloc(1, sizeof *job);
    if (!clf_allocated(job, error))
        return NULL;
    job->references = 1;
    job->fleet = fleet;
    job->parts = calloc(fleet->device_count, sizeof *job->parts);
    job->traffic = calloc(fleet->device_count, sizeof *job->traffic);
    job->schedule.seats = calloc(fleet->device_count, sizeof *job->schedule.seats);
    job->schedule.seat_count = fleet->device_count;
    if (clf_allocated(job->parts, error) && clf_allocated(job->traffic, error) &&
        clf_allocated(job->schedule.seats, error))
        return job;
    clf_job_drop(job);
    return NULL;
}

clf_job *clf_submit(const clf_launch *launch, clf_error **error) {
    clf_task *task = clf_launch_task(launch, error);
    if (!task)
        return NULL;
    clf_job *job = new_job(launch->fleet, error);
    if (!job) {
        clf_task_release(task);
        return NULL;
    }
    job->task = task;
    job->copies_due = clf_has_copies(task, true);
    job->schedule.period = task->period;
    job->schedule.steps = task->steps;
    job->schedule.grain = task->grain;
    job->schedule.fixed_steps = launch->fixed_steps;
    job->schedule.adapts = !launch->fixed_steps && job->fleet->policy == CLF_SCHEDULE_ADAPTIVE;
    job->use_count = task->operand_count;
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_storage *storage = task->operands[i].array.storage;
        bool tiled = !task->operands[i].untiled;
        job->uses[i] = clf_operand_use(&task->operands[i]);
        job->has_reader |= tiled && storage->kind == CLF_STORAGE_READER;
        job->has_writer |= tiled && storage->kind == CLF_STORAGE_WRITER;
        clf_stream_init(&job->streams[i], storage);
    }
    job->submitted_at = clf_now();
    clf_fleet_retain(job->fleet);
    clf_queue_add(job);
    return job;
}

static void free_tiles(clf_tile **list) {
    while (*list) {
        clf_tile *tile = *list;
        *list = tile->next;
        clf_tile_free(tile);
    }
}

void clf_job_conclude(clf_job *job) {
    free_tiles(&job->parked);
    free_tiles(&job->failed);
    for (unsigned i = 0; i < job->fleet->device_count; i++)
        if (job->parts[i].tiles && !job->parts[i].failures)
            clf_standing_succeed(&job->fleet->standings[i]);
    for (unsigned i = 0; i < job->task->operand_count; i++) {
        const clf_operand *operand = &job->task->operands[i];
        if (clf_operand_written(operand))
            clf_storage_record(operand->array.storage, operand->array.bytes, job->error);
        for (unsigned d = 0; operand->whole && d < job->fleet->device_count; d++)
            clf_pool_forget(&job->fleet->devices[d].pool, clf_job_whole_key(job, i));
        clf_stream_destroy(&job->streams[i]);
    }
    clf_task_release(job->task);
    job->task = NULL;
}

bool clf_job_wait(clf_job *job, clf_error **error) {
    if (!clf_given(job, "job", error))
        return false;
    pthread_mutex_lock(&job->fleet->lock);
    while (job->stage != CLF_JOB_ENDED && !job->withdrawn)
        pthread_cond_wait(&job->fleet->ended, &job->fleet->lock);
    pthread_mutex_unlock(&job->fleet->lock);
    if (job->error)
        clf_error_share(error, job->error);
    return !job->error;
}

/* One that is withdrawn keeps its place, so that its outputs are marked after earlier writes. */
void clf_job_cancel(clf_job *job) {
    if (!job)
        return;
    pthread_mutex_lock(&job->fleet->lock);
    if (job->stage < CLF_JOB_ENDING && !job->error) {
        CLF_FAIL(&job->error, CLF_ERROR_CANCELLED, "the job was cancelled");
        job->withdrawn = job->stage == CLF_JOB_QUEUED;
        job->ended_at = clf_now();
        pthread_cond_broadcast(&job->fleet->ended);
    }
    clf_workers_leave(job->fleet);
}

double clf_job_seconds(const clf_job *job) {
    if (!job)
        return 0;
    pthread_mutex_lock(&job->fleet->lock);
    double end = job->stage >= CLF_JOB_ENDING || job->withdrawn ? job->ended_at : clf_now();
    pthread_mutex_unlock(&job->fleet->lock);
    return end - job->submitted_at;
}

static double measure_of(const clf_job *job, unsigned device, clf_usage measure) {
    const clf_part *part = &job->parts[device];
    switch (measure) {
    case CLF_USAGE_TILES:
        return (double)part->tiles;
    case CLF_USAGE_STEPS:
        return (double)part->steps;
    case CLF_USAGE_BYTES_IN:
        return (double)job->traffic[device].in;
    case CLF_USAGE_BYTES_OUT:
        return (double)job->traffic[device].out;
    case CLF_USAGE_BUSY_SECONDS:
        return part->busy_seconds + (part->busy_tiles ? clf_now() - part->busy_since : 0);
    case CLF_USAGE_FAILURES:
        return (double)part->failures;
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
    clf_error_release(job->setback);
    clf_range_set_clear(&job->schedule.returned);
    free(job->schedule.seats);
    free(job->traffic);
    free(job->parts);
    free(job);
}

void clf_job_release(clf_job *job) {
    if (!job)
        return;
    clf_fleet *fleet = job->fleet;
    clf_job_drop(job);
    clf_fleet_release(fleet);
}
