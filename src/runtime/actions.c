#include "runtime/actions.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/completion.h"
#include "runtime/express/express.h"
#include "runtime/express/inbox.h"
#include "runtime/log.h"
#include "runtime/placing/backlog.h"
#include "runtime/placing/home.h"
#include "runtime/placing/model.h"
#include "runtime/placing/placement.h"
#include "runtime/placing/readiness.h"
#include "runtime/placing/version_choice.h"
#include "runtime/queue.h"
#include "runtime/tiles/execute.h"
#include "runtime/tiles/opening.h"
#include "runtime/tiles/recovery.h"

#include <inttypes.h>
#include <math.h>

/* A GPU's workers may spin for this long into a job, where a sleep would show. */
#define SPIN_SECONDS 4e-3

/* A worker that expects another job stays awake for at most this long. */
#define LINGER_SECONDS 4e-3

typedef void job_action(clf_job *job);

static void unlock(clf_job *job) {
    clf_fleet_unlock(job->fleet);
}

/* Takes the lock again, and fails the job with `error` unless that is NULL. */
static void lock(clf_job *job, clf_error *error) {
    pthread_mutex_lock(&job->fleet->lock);
    if (error) {
        clf_error_share(&job->error, error);
        if (clf_error_device(error) >= 0)
            job->devices[clf_error_device(error)].failures++;
    }
    clf_error_release(error);
}

/* Gives the job's ticket to its feeder. A job that has none, or is refused, goes back to the queue.
 */
static void hand_to_feeder(clf_job *job) {
    if (job->express.ticket && !clf_feeder_accept(job->express.ticket)) {
        unlock(job);
        clf_express_undo(job);
        lock(job, NULL);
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
    job->express.rollbacks = job->fleet->rollbacks;
    clf_error *error = NULL;
    unlock(job);
    if (!clf_place(job, &error) && clf_place_again_alone(job)) {
        CLF_LOG(job->fleet, CLF_LOG_INFO,
                "job %" PRIu64 " is tried again once it can run alone: %s", job->number,
                clf_error_message(error));
        clf_error_release(error);
        lock(job, NULL);
        clf_queue_return_alone(job);
        return;
    }
    lock(job, error);
    if (job->express.ticket) {
        hand_to_feeder(job);
        return;
    }
    job->state = CLF_JOB_RUNNING;
    for (unsigned i = 0; i < job->schedule.device_count; i++)
        if (clf_participant_is_active(&job->devices[i].participant))
            job->fleet->last_called = i;
}

static void end(clf_job *job) {
    CLF_ASSERT(job->error || job->schedule.committed == job->schedule.steps);
    job->state = CLF_JOB_ENDING;
    job->ended_at = job->queue.withdrawn ? job->ended_at : clf_now();
    unlock(job);
    clf_model_learn(job);
    clf_job_conclude(job);
    lock(job, NULL);
    clf_job_end(job);
}

void clf_try_express(clf_job *job) {
    CLF_ASSERT(job->state == CLF_JOB_QUEUED);
    int leader = clf_queue_leader(job);
    if (job->error || !(job->express.is_allowed || job->task->run_on_host) ||
        job->fleet->exclusive_job || (clf_queue_is_blocked(job) && leader == CLF_ANY_DEVICE)) {
        clf_queue_review(job);
        return;
    }
    job->state = CLF_JOB_PLACING;
    job->express.rollbacks = job->fleet->rollbacks;
    clf_error *error = NULL;
    unlock(job);
    bool has_run = clf_place_at_once(job, leader, &error);
    lock(job, error);
    if (has_run) {
        end(job);
        return;
    }
    job->express.may_follow = job->express.ticket != NULL;
    hand_to_feeder(job);
}

/* The participants get ready again, since tiles need more memory without slabs. */
static void unanchor(clf_job *job) {
    job->active_workers++;
    clf_error *error = NULL;
    unlock(job);
    clf_place_returned(job, &error);
    lock(job, error);
    job->active_workers--;
    job->schedule.division = CLF_PULLED;
    for (unsigned i = 0; i < job->schedule.device_count; i++) {
        clf_job_device *per_device = &job->devices[i];
        if (per_device->participant.state != CLF_PARTICIPANT_READY)
            continue;
        per_device->participant.state = CLF_PARTICIPANT_CALLED;
        per_device->setup = (clf_job_setup){0};
    }
}

/* A move of bytes has lost its home. To repeat the tiles that were committed there does no harm. */
static void finish_on_host(clf_job *job) {
    job->active_workers++;
    clf_error *error = NULL;
    unlock(job);
    clf_home_run(job, &error);
    lock(job, error);
    job->active_workers--;
}

/* A job with a continuation goes back to the queue, and keeps its place there. */
static void close_round(clf_job *job) {
    job->round.closing_due = false;
    job->active_workers++;
    clf_error *error = NULL;
    unlock(job);
    clf_task *continuation = clf_job_close_round(job, &error);
    if (continuation)
        continuation = clf_choose_version(job->fleet, continuation, job->device);
    lock(job, error);
    job->active_workers--;
    if (!continuation)
        return;
    job->ended_at = clf_now();
    clf_model_learn(job);
    clf_job_next_round(job, continuation);
    clf_queue_return(job);
}

/* Whoever finds the next tile in order writes it, so that no worker waits for the writers. */
static void write_next(clf_job *job) {
    clf_tile *tile = job->io.parked;
    unsigned device = tile->device->index;
    clf_range steps = tile->steps;
    job->io.parked = tile->next;
    job->io.writing = true;
    job->active_workers++;
    clf_error *error = NULL;
    unlock(job);
    bool ok = clf_tile_commit(tile, &error);
    clf_tile_free(tile);
    lock(job, error);
    if (ok)
        clf_job_count_commit(job, device, steps);
    job->active_workers--;
    job->io.writing = false;
}

static job_action *job_action_due(const clf_job *job) {
    if (job->state == CLF_JOB_QUEUED && clf_queue_is_blocked(job))
        return job->fleet->exclusive_job ? NULL : clf_try_express;
    if (job->state == CLF_JOB_QUEUED)
        return job->error ? end : clf_queue_may_place(job) ? place : NULL;
    if (job->state != CLF_JOB_RUNNING)
        return NULL;
    if (job->error || job->schedule.committed == job->schedule.steps) {
        job_action *last = job->round.closing_due && !job->error ? close_round : end;
        return job->active_workers ? NULL : last;
    }
    if (job->task->run_on_host && !clf_schedule_has_devices(&job->schedule))
        return job->active_workers ? NULL : finish_on_host;
    if (job->io.parked && job->io.parked->steps.begin == job->schedule.committed &&
        !job->io.writing)
        return write_next;
    return !job->active_workers && clf_schedule_has_only_returned(&job->schedule) ? unanchor : NULL;
}

static bool start_is_due(const clf_job *job, unsigned device, double now) {
    const clf_participant *participant = &job->devices[device].participant;
    const clf_job_device *per_device = &job->devices[device];
    if (per_device->starting)
        return false;
    if (participant->state == CLF_PARTICIPANT_RESERVE)
        return per_device->warms || clf_schedule_needs(&job->schedule, device, now);
    return participant->state == CLF_PARTICIPANT_CALLED && job->schedule.left;
}

/* The worker has no tile and does not count as active, so others can end the job while a slow
 * driver is busy. */
static void start(clf_job *job, clf_worker *worker, double now) {
    clf_device *device = worker->lane.device;
    clf_participant *participant = &job->devices[device->index].participant;
    clf_job_device *per_device = &job->devices[device->index];
    bool is_needed = clf_schedule_needs(&job->schedule, device->index, now);
    if (is_needed)
        clf_schedule_call(&job->schedule, device->index, now);
    per_device->starting = true;
    per_device->warms = false;
    clf_job_retain(job);
    clf_task *task = clf_task_retain(job->task);
    clf_job_device draft = {.participant = *participant, .setup = per_device->setup};
    for (unsigned i = 0; i < job->schedule.device_count; i++)
        draft.starts_beside |=
            i != device->index && clf_participant_is_active(&job->devices[i].participant);
    uint32_t family_ordinal = job->model.family_ordinal;
    unsigned round = job->round.number;
    worker->start_key = clf_model_start_key(job->task, device);
    worker->starting = job;
    worker->start_began = now;
    unlock(job);
    if (is_needed)
        CLF_LOG(job->fleet, CLF_LOG_INFO,
                "job %" PRIu64 " is overdue, or has lost a device, so device %u is called from the "
                "reserve",
                job->number, device->index);
    clf_error *error = NULL;
    clf_get_ready(job, task, family_ordinal, device, &draft, &error);
    clf_task_release(task);
    lock(job, NULL);
    per_device->starting = false;
    if (error) {
        job->active_workers++;
        clf_recover_start(job, device, error, job->round.number == round);
        job->active_workers--;
        clf_error_release(error);
    } else if (job->state == CLF_JOB_RUNNING && job->round.number == round) {
        per_device->setup = draft.setup;
        participant->tiling = draft.participant.tiling;
        participant->displays = draft.participant.displays;
        participant->state = participant->state == CLF_PARTICIPANT_CALLED ? CLF_PARTICIPANT_READY
                                                                          : participant->state;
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
    unlock(job);
    clf_tile *tile = clf_tile_open(job, device, steps, failed, &error);
    lock(job, error);
    job->io.reading = false;
    return tile;
}

static void set_waiting(const clf_schedule *schedule, clf_lane *lane) {
    lane->working_since = schedule->began_at;
    lane->spin_until = schedule->began_at + SPIN_SECONDS;
    for (unsigned i = 0; i < schedule->device_count; i++)
        if (schedule->participants[i]->on_host &&
            clf_participant_is_active(schedule->participants[i]))
            lane->spin_until = 0;
}

/* A job of a few large tiles leaves lanes idle, and their cores then help with the copying. */
static unsigned count_copiers(const clf_job *job, const clf_device *device, clf_range steps) {
    size_t lanes = job->devices[device->index].participant.tiling.lanes;
    size_t share = lanes * clf_range_size(steps) / job->schedule.steps;
    return device->traits.shares_memory ? 1 : (unsigned)share;
}

/* `tile` is NULL unless it has been read. It is committed at once, unless the job has writers,
 * which take tiles in order. */
static void run_tile(clf_job *job, clf_lane *lane, clf_range steps, clf_tile *tile) {
    unsigned device = lane->device->index;
    clf_job_device *per_device = &job->devices[device];
    double began = clf_now();
    clf_schedule_begin(&job->schedule, device, steps, began);
    set_waiting(&job->schedule, lane);
    lane->copiers = count_copiers(job, lane->device, steps);
    per_device->busy_since = per_device->busy_tiles++ ? per_device->busy_since : began;
    clf_error *error = NULL;
    unlock(job);
    tile = tile ? tile : clf_tile_open(job, lane->device, steps, NULL, &error);
    bool ran = tile && clf_execute(tile, lane, per_device->setup.programs, &error);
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
    lock(job, can_recover ? NULL : error);
    double now = clf_now();
    per_device->busy_seconds += --per_device->busy_tiles ? 0 : now - per_device->busy_since;
    if (can_recover) {
        tile->next = job->io.failed;
        job->io.failed = tile;
        clf_recover_tile(tile, error, per_device->participant.state == CLF_PARTICIPANT_OUT);
        clf_error_release(error);
    }
    if (!ran)
        return;
    clf_schedule_end(&job->schedule, device, steps, began, now);
    if (tile)
        park(tile);
    else
        clf_job_count_commit(job, device, steps);
}

/* If later jobs wait for this one on resident arrays, the worker stays awake, since its share of
 * the next will come soon. */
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
    job->active_workers++;
    clf_tile *tile = job->io.has_reader ? read_tile(job, lane->device, steps) : NULL;
    if (tile || !job->io.has_reader)
        run_tile(job, lane, steps, tile);
    expect_more(job, worker);
    job->active_workers--;
}

static bool is_going(const clf_job *job) {
    return job->state == CLF_JOB_RUNNING && !job->error;
}

static clf_range tile_due(const clf_job *job, unsigned device, double now) {
    return job->io.reading ? (clf_range){0, 0} : clf_schedule_offer(&job->schedule, device, now);
}

bool clf_action_is_due(const clf_job *job) {
    return job_action_due(job) != NULL;
}

size_t clf_actions_due(const clf_job *job, unsigned device, double now) {
    if (!is_going(job))
        return 0;
    const clf_participant *participant = &job->devices[device].participant;
    size_t steps = clf_range_size(tile_due(job, device, now));
    if (!steps)
        return start_is_due(job, device, now);
    return job->io.has_reader ? 1
                              : clf_min(participant->tiling.lanes - participant->running,
                                        clf_divide_up(job->schedule.left, steps));
}

bool clf_take_action(clf_job *job, clf_worker *worker, double now) {
    CLF_ASSERT_HELD(&job->fleet->lock);
    unsigned device = worker->lane.device->index;
    job_action *action = job_action_due(job);
    clf_range tile = !action && is_going(job) ? tile_due(job, device, now) : (clf_range){0, 0};
    if (action)
        action(job);
    else if (clf_range_size(tile))
        take_tile(job, worker, tile);
    else if (is_going(job) && start_is_due(job, device, now))
        start(job, worker, now);
    else
        return false;
    return true;
}
