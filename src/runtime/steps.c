#include "runtime/steps.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/completion.h"
#include "runtime/express/express.h"
#include "runtime/express/inbox.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/experience.h"
#include "runtime/placing/placement.h"
#include "runtime/placing/readiness.h"
#include "runtime/queue.h"
#include "runtime/tiles/copies.h"
#include "runtime/tiles/execute.h"
#include "runtime/tiles/recovery.h"

#include <inttypes.h>
#include <math.h>

/* A GPU's feeders may spin for this long into a job, where a sleep would show. */
#define SPIN_SECONDS 4e-3
#define LINGER_SECONDS 4e-3

typedef void shared_step(clf_job *job);

static void leave(clf_job *job) {
    clf_fleet_unlock(job->fleet);
}

/* Takes the lock again, and fails the job with `error` unless that is NULL. */
static void rejoin(clf_job *job, clf_error *error) {
    pthread_mutex_lock(&job->fleet->lock);
    if (error) {
        clf_error_share(&job->error, error);
        if (clf_error_device(error) >= 0)
            job->parts[clf_error_device(error)].failures++;
    }
    clf_error_release(error);
}

/* A job that is not placed after all goes back to the queue. */
static void board(clf_job *job) {
    if (job->express.ticket && !clf_feeder_accept(job->express.ticket)) {
        leave(job);
        clf_express_undo(job);
        rejoin(job, NULL);
    }
    if (job->state == CLF_JOB_EXPRESS) {
        clf_queue_review(job);
        clf_queue_review_later(job);
    } else {
        clf_queue_return(job);
    }
}

static void place(clf_job *job) {
    CLF_ASSERT(job->state == CLF_JOB_QUEUED && !clf_queue_is_blocked(job));
    job->state = CLF_JOB_PLACING;
    job->express.lapses = job->fleet->lapses;
    clf_error *error = NULL;
    leave(job);
    if (!clf_place(job, &error) && clf_place_again_alone(job)) {
        CLF_LOG(job->fleet, CLF_LOG_INFO,
                "job %" PRIu64 " is tried again once it can run alone: %s", job->number,
                clf_error_message(error));
        clf_error_release(error);
        rejoin(job, NULL);
        clf_queue_return_alone(job);
        return;
    }
    rejoin(job, error);
    if (job->express.ticket) {
        board(job);
        return;
    }
    job->state = CLF_JOB_RUNNING;
    for (unsigned i = 0; i < job->schedule.seat_count; i++)
        if (clf_seat_is_active(&job->schedule.seats[i]))
            job->fleet->last_called = i;
}

void clf_step_at_once(clf_job *job) {
    CLF_ASSERT(job->state == CLF_JOB_QUEUED);
    int leader = clf_queue_leader(job);
    if (job->error || !job->express.is_allowed || job->fleet->sole ||
        (clf_queue_is_blocked(job) && leader == CLF_ANY_DEVICE)) {
        clf_queue_review(job);
        return;
    }
    job->state = CLF_JOB_PLACING;
    job->express.lapses = job->fleet->lapses;
    leave(job);
    clf_place_at_once(job, leader);
    rejoin(job, NULL);
    job->express.may_follow = job->express.ticket != NULL;
    board(job);
}

/* The seats get ready again, since tiles need more memory without slabs. */
static void unanchor(clf_job *job) {
    job->hands++;
    clf_error *error = NULL;
    leave(job);
    clf_place_returned(job, &error);
    rejoin(job, error);
    job->hands--;
    job->schedule.division = CLF_PULLED;
    for (unsigned i = 0; i < job->schedule.seat_count; i++) {
        clf_part *part = &job->parts[i];
        if (job->schedule.seats[i].state != CLF_SEAT_READY)
            continue;
        job->schedule.seats[i].state = CLF_SEAT_CALLED;
        part->fitted = false;
        for (unsigned operand = 0; operand < job->task->operand_count; operand++)
            part->in_slab[operand] = false;
    }
}

static void make_last_copies(clf_job *job) {
    job->round.copies_due = false;
    job->hands++;
    clf_error *error = NULL;
    leave(job);
    clf_make_copies(job, true, &error);
    rejoin(job, error);
    job->hands--;
}

/* A job with a sequel goes back to the queue, and keeps its place there. */
static void close_tally(clf_job *job) {
    job->round.tally_due = false;
    job->hands++;
    clf_error *error = NULL;
    clf_task *sequel;
    leave(job);
    clf_tally_close(job->tally, job->task, &sequel, &error);
    if (sequel)
        clf_job_wind_up(job);
    rejoin(job, error);
    job->hands--;
    if (!sequel)
        return;
    job->ended_at = clf_now();
    clf_experience_learn(job);
    clf_job_go_on(job, sequel);
    clf_queue_return(job);
}

static void end(clf_job *job) {
    CLF_ASSERT(job->error || job->schedule.committed == job->schedule.steps);
    job->state = CLF_JOB_ENDING;
    job->ended_at = job->queue.withdrawn ? job->ended_at : clf_now();
    leave(job);
    clf_experience_learn(job);
    clf_job_conclude(job);
    rejoin(job, NULL);
    clf_queue_remove(job);
}

static void count_commit(clf_job *job, unsigned device, clf_range steps) {
    size_t left = job->schedule.steps - job->schedule.committed;
    CLF_ASSERT(clf_range_size(steps) <= left);
    clf_backlog_reduce(job, (double)clf_range_size(steps) / (double)left);
    job->schedule.committed += clf_range_size(steps);
    job->parts[device].tiles++;
    job->parts[device].steps += clf_range_size(steps);
}

/* Whoever finds the next tile in order writes it, so that no lane ever waits for its turn. */
static void write_next(clf_job *job) {
    clf_tile *tile = job->io.parked;
    unsigned device = tile->device->index;
    clf_range steps = tile->steps;
    job->io.parked = tile->next;
    job->io.writing = true;
    job->hands++;
    clf_error *error = NULL;
    leave(job);
    bool ok = clf_tile_commit(tile, &error);
    clf_tile_free(tile);
    rejoin(job, error);
    if (ok)
        count_commit(job, device, steps);
    job->hands--;
    job->io.writing = false;
}

static shared_step *last_step_due(const clf_job *job) {
    return job->error              ? end
           : job->round.copies_due ? make_last_copies
           : job->round.tally_due  ? close_tally
                                   : end;
}

static shared_step *shared_step_due(const clf_job *job) {
    if (job->state == CLF_JOB_QUEUED && clf_queue_is_blocked(job))
        return job->fleet->sole ? NULL : clf_step_at_once;
    if (job->state == CLF_JOB_QUEUED)
        return job->error ? end : clf_queue_may_place(job) ? place : NULL;
    if (job->state != CLF_JOB_RUNNING)
        return NULL;
    if (job->error || job->schedule.committed == job->schedule.steps)
        return job->hands ? NULL : last_step_due(job);
    if (job->io.parked && job->io.parked->steps.begin == job->schedule.committed &&
        !job->io.writing)
        return write_next;
    return !job->hands && clf_schedule_is_adrift(&job->schedule) ? unanchor : NULL;
}

static bool start_is_due(const clf_job *job, unsigned device, double now) {
    const clf_seat *seat = &job->schedule.seats[device];
    const clf_part *part = &job->parts[device];
    if (part->starting)
        return false;
    if (seat->state == CLF_SEAT_RESERVE)
        return part->warms || clf_schedule_needs(&job->schedule, device, now);
    return seat->state == CLF_SEAT_CALLED && job->schedule.left;
}

/* Starting holds no tile and no hand, so others can end the job while a slow driver is busy. */
static void start(clf_job *job, clf_worker *worker, double now) {
    clf_device *device = worker->lane.device;
    clf_seat *seat = &job->schedule.seats[device->index];
    clf_part *part = &job->parts[device->index];
    bool is_needed = clf_schedule_needs(&job->schedule, device->index, now);
    if (is_needed)
        clf_schedule_call(&job->schedule, device->index, now);
    part->starting = true;
    part->warms = false;
    clf_job_retain(job);
    clf_readying readying = clf_readying_of(job, device->index);
    unsigned round = job->round.number;
    worker->start_key = clf_experience_start_key(job->task, device);
    worker->starting = job;
    worker->start_began = now;
    leave(job);
    if (is_needed)
        CLF_LOG(job->fleet, CLF_LOG_INFO,
                "job %" PRIu64 " is overdue, or has lost a device, so device %u is called from the "
                "reserve",
                job->number, device->index);
    clf_error *error = NULL;
    clf_get_ready(job, device, &readying, &error);
    clf_task_release(readying.task);
    rejoin(job, NULL);
    part->starting = false;
    if (error) {
        job->hands++;
        clf_recover_start(job, device, error, job->round.number == round);
        job->hands--;
    } else if (job->state == CLF_JOB_RUNNING && job->round.number == round) {
        part->programs = readying.programs;
        part->fitted = true;
        seat->tiling = readying.tiling;
        seat->displays = readying.displays;
        seat->state = seat->state == CLF_SEAT_CALLED ? CLF_SEAT_READY : seat->state;
    }
    worker->starting = NULL;
    if (job->state != CLF_JOB_RUNNING)
        pthread_cond_broadcast(&job->fleet->ended);
    clf_job_drop(job);
}

static void park(clf_tile *tile) {
    clf_tile **link = &tile->job->io.parked;
    while (*link && (*link)->steps.begin < tile->steps.begin)
        link = &(*link)->next;
    tile->next = *link;
    *link = tile;
}

/* No tile is issued while another is being read, which keeps the readers in order. */
static clf_tile *read_tile(clf_job *job, clf_device *device, clf_range steps) {
    const clf_tile *failed = steps.begin < job->io.steps_read ? job->io.failed : NULL;
    job->io.steps_read = clf_max(job->io.steps_read, steps.end);
    job->io.reading = true;
    clf_error *error = NULL;
    leave(job);
    clf_tile *tile = clf_tile_open(job, device, steps, failed, &error);
    rejoin(job, error);
    job->io.reading = false;
    return tile;
}

static void set_waiting(const clf_schedule *schedule, clf_lane *lane) {
    lane->working_since = schedule->began_at;
    lane->spin_until = schedule->began_at + SPIN_SECONDS;
    for (unsigned i = 0; i < schedule->seat_count; i++)
        if (schedule->seats[i].on_host && clf_seat_is_active(&schedule->seats[i]))
            lane->spin_until = 0;
}

/* `tile` is NULL unless it has been read. A writer's turn is the only reason not to commit now. */
static void run_tile(clf_job *job, clf_lane *lane, clf_range steps, clf_tile *tile) {
    unsigned device = lane->device->index;
    clf_part *part = &job->parts[device];
    double began = clf_now();
    clf_schedule_begin(&job->schedule, device, steps, began);
    set_waiting(&job->schedule, lane);
    part->busy_since = part->busy_tiles++ ? part->busy_since : began;
    clf_error *error = NULL;
    leave(job);
    tile = tile ? tile : clf_tile_open(job, lane->device, steps, NULL, &error);
    bool ran = tile && clf_execute(tile, lane, part->programs, &error);
    if (tile)
        clf_tile_trim(tile, ran);
    if (ran && !job->io.has_writer) {
        ran = clf_tile_commit(tile, &error);
        clf_tile_free(tile);
        tile = NULL;
    }
    bool can_recover = tile && !ran;
    CLF_LOG(job->fleet, ran ? CLF_LOG_DEBUG : CLF_LOG_INFO,
            "job %" PRIu64 ": device %u %s steps %zu to %zu in %.3g s", job->number, device,
            ran ? "ran" : "failed at", steps.begin, steps.end - 1, clf_now() - began);
    rejoin(job, can_recover ? NULL : error);
    double now = clf_now();
    part->busy_seconds += --part->busy_tiles ? 0 : now - part->busy_since;
    if (can_recover)
        clf_recover_tile(tile, error);
    if (!ran)
        return;
    clf_schedule_end(&job->schedule, device, steps, began, now);
    if (tile)
        park(tile);
    else
        count_commit(job, device, steps);
}

/* In a run of jobs on resident arrays, a device that is done with its share soon has the next. */
static void expect_more(const clf_job *job, clf_worker *worker) {
    bool has_more = job->schedule.division == CLF_ANCHORED &&
                    !clf_job_set_is_empty(&clf_queue_node(job)->later);
    double now = clf_now();
    worker->lingers_until =
        has_more ? now + fmin(now - job->schedule.began_at + 1e-4, LINGER_SECONDS) : 0;
}

static void take_tile(clf_job *job, clf_worker *worker, clf_range steps) {
    clf_lane *lane = &worker->lane;
    clf_schedule_issue(&job->schedule, lane->device->index, steps);
    job->hands++;
    clf_tile *tile = job->io.has_reader ? read_tile(job, lane->device, steps) : NULL;
    if (tile || !job->io.has_reader)
        run_tile(job, lane, steps, tile);
    expect_more(job, worker);
    job->hands--;
}

static bool is_going(const clf_job *job) {
    return job->state == CLF_JOB_RUNNING && !job->error;
}

static clf_range tile_due(const clf_job *job, unsigned device, double now) {
    return job->io.reading ? (clf_range){0, 0} : clf_schedule_offer(&job->schedule, device, now);
}

bool clf_step_is_due(const clf_job *job) {
    return shared_step_due(job) != NULL;
}

size_t clf_steps_due(const clf_job *job, unsigned device, double now) {
    if (!is_going(job))
        return 0;
    const clf_seat *seat = &job->schedule.seats[device];
    size_t steps = clf_range_size(tile_due(job, device, now));
    if (!steps)
        return start_is_due(job, device, now);
    return job->io.has_reader ? 1
                              : clf_min(seat->tiling.lanes - seat->running,
                                        clf_divide_up(job->schedule.left, steps));
}

bool clf_take_step(clf_job *job, clf_worker *worker, double now) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    unsigned device = worker->lane.device->index;
    shared_step *step = shared_step_due(job);
    clf_range tile = !step && is_going(job) ? tile_due(job, device, now) : (clf_range){0, 0};
    if (step)
        step(job);
    else if (clf_range_size(tile))
        take_tile(job, worker, tile);
    else if (is_going(job) && start_is_due(job, device, now))
        start(job, worker, now);
    else
        return false;
    return true;
}
