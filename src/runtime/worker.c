/* A worker holds the fleet's lock except while it does slow work or sleeps. Each `try_` function
 * does one step for a job if that is due, and returns whether it did. */
#include "runtime/worker.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/host.h"
#include "device/program.h"
#include "runtime/copies.h"
#include "runtime/execute.h"
#include "runtime/placement.h"
#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

static void leave(clf_fleet *fleet) {
    pthread_mutex_unlock(&fleet->lock);
}

/* Takes the lock again, and fails the job with `error` unless that is NULL. */
static void rejoin(clf_job *job, clf_error *error) {
    pthread_mutex_lock(&job->fleet->lock);
    if (error && job->stage < CLF_JOB_ENDING) {
        clf_error_share(&job->error, error);
        if (clf_error_device(error) >= 0)
            job->parts[clf_error_device(error)].failures++;
    }
    clf_error_release(error);
}

static bool try_place(clf_job *job) {
    if (job->stage != CLF_JOB_QUEUED || job->blockers)
        return false;
    job->stage = CLF_JOB_PLACING;
    clf_error *error = NULL;
    leave(job->fleet);
    clf_place(job, &error);
    rejoin(job, error);
    job->stage = CLF_JOB_RUNNING;
    return true;
}

static bool try_last_copies(clf_job *job) {
    if (!job->copies_due || job->hands || job->schedule.committed < job->schedule.steps)
        return false;
    job->copies_due = false;
    job->hands++;
    clf_error *error = NULL;
    leave(job->fleet);
    clf_make_copies(job, true, &error);
    rejoin(job, error);
    job->hands--;
    return true;
}

static bool try_end(clf_job *job) {
    if (job->hands || !(job->error || job->schedule.committed == job->schedule.steps))
        return false;
    job->stage = CLF_JOB_ENDING;
    job->ended_at = clf_now();
    clf_fleet *fleet = job->fleet;
    leave(fleet);
    clf_job_conclude(job);
    pthread_mutex_lock(&fleet->lock);
    clf_queue_remove(job);
    return true;
}

/* A build holds no tile, so other devices can end the job while a slow compiler is still busy. */
static bool try_build(clf_job *job, clf_device *device) {
    clf_part *part = &job->parts[device->index];
    if (part->build_started || !clf_schedule_wants(&job->schedule, device->index))
        return false;
    part->build_started = true;
    clf_job_retain(job);
    clf_task *task = clf_task_retain(job->task);
    clf_error *error = NULL;
    leave(job->fleet);
    cl_program program = clf_program_get(device, &part->variant.program, NULL, &error);
    clf_task_release(task);
    rejoin(job, error);
    part->program = program;
    clf_job_drop(job);
    return true;
}

/* Commits and frees a tile that has run. */
static void commit(clf_tile *tile) {
    clf_job *job = tile->job;
    size_t steps = clf_range_size(tile->steps);
    clf_part *part = &job->parts[tile->device->index];
    clf_error *error = NULL;
    leave(job->fleet);
    bool ok = clf_tile_commit(tile, &error);
    clf_tile_free(tile);
    rejoin(job, error);
    if (ok) {
        job->schedule.committed += steps;
        part->tiles++;
        part->steps += steps;
    }
}

/* Whoever finds the next tile in order writes it, so that no lane ever waits for its turn. */
static bool try_write(clf_job *job) {
    clf_tile *tile = job->parked;
    if (job->writing || !tile || tile->steps.begin != job->schedule.committed)
        return false;
    job->parked = tile->next;
    job->writing = true;
    job->hands++;
    commit(tile);
    job->hands--;
    job->writing = false;
    return true;
}

static void park(clf_tile *tile) {
    clf_tile **link = &tile->job->parked;
    while (*link && (*link)->steps.begin < tile->steps.begin)
        link = &(*link)->next;
    tile->next = *link;
    *link = tile;
}

/* Returns the tile if it ran, and otherwise frees it. */
static clf_tile *run(clf_tile *tile, clf_lane *lane) {
    clf_job *job = tile->job;
    clf_part *part = &job->parts[lane->device->index];
    if (!part->busy_tiles++)
        part->busy_since = clf_now();
    clf_error *error = NULL;
    leave(job->fleet);
    if (clf_execute(tile, lane, part->program, &error)) {
        clf_tile_drop_inputs(tile);
    } else {
        clf_tile_free(tile);
        tile = NULL;
    }
    rejoin(job, error);
    if (!--part->busy_tiles)
        part->busy_seconds += clf_now() - part->busy_since;
    return tile;
}

/* No tile is issued while another is being read, which keeps the readers in order. */
static bool try_tile(clf_job *job, clf_lane *lane) {
    unsigned device = lane->device->index;
    if (!job->parts[device].program || job->reading)
        return false;
    clf_range steps = clf_schedule_claim(&job->schedule, device);
    if (!clf_range_size(steps))
        return false;
    job->hands++;
    job->reading = job->has_reader;
    clf_error *error = NULL;
    leave(job->fleet);
    clf_tile *tile = clf_tile_open(job, lane->device, steps, &error);
    rejoin(job, error);
    job->reading = false;
    if (job->has_reader)
        pthread_cond_broadcast(&job->fleet->work);

    tile = tile ? run(tile, lane) : NULL;
    clf_schedule_vacate(&job->schedule, device);
    if (tile && job->has_writer)
        park(tile);
    else if (tile)
        commit(tile);
    job->hands--;
    return true;
}

static bool try_job(clf_job *job, clf_lane *lane) {
    if (job->stage != CLF_JOB_RUNNING)
        return try_place(job);
    if (job->error)
        return try_end(job);
    return try_last_copies(job) || try_end(job) || try_write(job) || try_build(job, lane->device) ||
           try_tile(job, lane);
}

static void *work(void *argument) {
    clf_worker *worker = argument;
    clf_fleet *fleet = worker->fleet;
    pthread_mutex_lock(&fleet->lock);
    while (fleet->jobs || !fleet->closing) {
        /* The oldest job goes first. After any step the list may have changed. */
        clf_job *job = fleet->jobs;
        while (job && !try_job(job, &worker->lane))
            job = job->next;
        if (job)
            pthread_cond_broadcast(&fleet->work);
        else
            pthread_cond_wait(&fleet->work, &fleet->lock);
    }
    pthread_mutex_unlock(&fleet->lock);
    return NULL;
}

static unsigned lanes_for(const clf_device *device, unsigned cores) {
    return device->selected ? clf_tiling_lanes(&device->traits, cores) : 0;
}

bool clf_workers_start(clf_fleet *fleet, clf_error **error) {
    unsigned cores = clf_host_cores();
    size_t count = 0;
    for (unsigned i = 0; i < fleet->device_count; i++)
        count += lanes_for(&fleet->devices[i], cores);
    fleet->workers = calloc(clf_max(count, 1), sizeof *fleet->workers);
    if (!clf_allocated(fleet->workers, error))
        return false;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        for (unsigned lanes = lanes_for(&fleet->devices[i], cores); lanes > 0; lanes--) {
            clf_worker *worker = &fleet->workers[fleet->worker_count];
            *worker = (clf_worker){.fleet = fleet, .lane = {.device = &fleet->devices[i]}};
            int status = pthread_create(&worker->thread, NULL, work, worker);
            if (status) {
                CLF_FAIL(error, CLF_ERROR_MEMORY, "cannot start a thread: %s", strerror(status));
                return false;
            }
            fleet->worker_count++;
        }
    }
    return true;
}

void clf_workers_stop(clf_fleet *fleet) {
    pthread_mutex_lock(&fleet->lock);
    fleet->closing = true;
    pthread_cond_broadcast(&fleet->work);
    leave(fleet);
    for (unsigned i = 0; i < fleet->worker_count; i++)
        pthread_join(fleet->workers[i].thread, NULL);
    for (unsigned i = 0; i < fleet->worker_count; i++)
        clf_lane_close(&fleet->workers[i].lane);
    free(fleet->workers);
}
