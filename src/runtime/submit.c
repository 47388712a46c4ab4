/* Making a job, and adding it to the queue. One that can be express is placed on the caller's
 * thread. */
#include "base/clock.h"
#include "base/error.h"
#include "runtime/actions.h"
#include "runtime/express/express.h"
#include "runtime/launch.h"
#include "runtime/placing/version_choice.h"
#include "runtime/queue.h"

#include <stdlib.h>

/* A caller that finds the queue full sleeps until it has this much room, or for this long, and only
 * then takes the first free slot. That saves waking it for each job. */
#define AMPLE_ROOM (CLF_MAX_JOBS / 4)
#define AMPLE_SECONDS 1e-3

/* Submitting also waits while so many callbacks are due, unless a callback is submitting. */
#define MOST_CALLBACKS 65536

/* A job stays in the graph for a moment after it has released its task, so its uses have their own
 * copies of the task's regions, at `regions`. */
static void list_uses(clf_job *job, const clf_task *task, clf_region *regions) {
    for (unsigned i = 0; i < task->operand_count; i++) {
        clf_use *use = &job->uses[i];
        *use = clf_operand_use(&task->operands[i]);
        if (use->region) {
            *regions = *use->region;
            use->region = regions++;
        }
    }
}

/* Its arrays follow it in one block. */
static clf_job *allocate(unsigned devices, const clf_task *task, clf_error **error) {
    size_t bytes = devices * (sizeof(clf_job_device) + sizeof(clf_participant *));
    for (unsigned i = 0; i < task->operand_count; i++)
        bytes += sizeof(clf_use) + (task->operands[i].touched ? sizeof(clf_region) : 0);
    clf_job *job = calloc(1, sizeof *job + bytes);
    if (!clf_allocated(job, error))
        return NULL;
    job->devices = (clf_job_device *)(job + 1);
    clf_participant **participants = (clf_participant **)(job->devices + devices);
    for (unsigned i = 0; i < devices; i++)
        participants[i] = &job->devices[i].participant;
    job->schedule.participants = participants;
    job->schedule.device_count = devices;
    job->uses = (clf_use *)(participants + devices);
    list_uses(job, task, (clf_region *)(job->uses + task->operand_count));
    return job;
}

/* Returns a job with one reference, which holds none to its fleet. */
static clf_job *new_job(const clf_launch *launch, clf_error **error) {
    clf_task *task = clf_launch_task(launch, error);
    if (task && !launch->is_trial)
        task = clf_choose_version(launch->fleet, task, launch->device);
    clf_job *job = task ? allocate(launch->fleet->device_count, task, error) : NULL;
    if (job && task->new_accumulator && !(job->accumulator = clf_accumulator_open(task, error))) {
        free(job);
        job = NULL;
    }
    if (task && !job)
        clf_task_release(task);
    if (!job)
        return NULL;
    atomic_init(&job->references, 1);
    pthread_cond_init(&job->ended, NULL);
    job->fleet = launch->fleet;
    job->device = launch->device;
    job->values = launch->values;
    job->first_task = task;
    clf_job_set_task(job, task);
    job->schedule.fixed_steps = launch->fixed_steps;
    job->schedule.adapts =
        !launch->fixed_steps && !launch->is_trial && job->fleet->policy == CLF_SCHEDULE_ADAPTIVE;
    job->express.may_follow = job->express.is_allowed =
        !launch->fixed_steps && clf_express_suits(task);
    job->submitted_at = clf_now();
    return job;
}

static bool is_full(const clf_fleet *fleet) {
    return fleet->graph.count == CLF_MAX_JOBS ||
           (fleet->callbacks.count >= MOST_CALLBACKS && !clf_fleet_is_in_callback(fleet));
}

static void await_room(clf_fleet *fleet) {
    if (is_full(fleet)) {
        fleet->room_at = (unsigned)clf_max(fleet->room_at, CLF_MAX_JOBS - AMPLE_ROOM);
        clf_wait_until(&fleet->room, &fleet->lock, clf_now() + AMPLE_SECONDS);
    }
    while (is_full(fleet)) {
        fleet->room_at = CLF_MAX_JOBS;
        pthread_cond_wait(&fleet->room, &fleet->lock);
    }
}

static void follow(clf_job *job, const clf_job *earlier) {
    if (earlier->state != CLF_JOB_ENDED) {
        clf_graph_link(&job->fleet->graph, earlier->queue.slot, job->queue.slot);
        clf_job_set_add(&job->queue.named, earlier->queue.slot);
    } else if (earlier->error) {
        clf_error_share(&job->error, earlier->error);
    }
}

static void add(clf_job *job, clf_job *const *earlier, size_t count) {
    clf_fleet *fleet = job->fleet;
    pthread_mutex_lock(&fleet->lock);
    await_room(fleet);
    job->queue.slot = clf_graph_add(&fleet->graph, job->uses, job->task->operand_count);
    fleet->slots[job->queue.slot] = job;
    for (size_t i = 0; i < count; i++)
        follow(job, earlier[i]);
    job->number = ++fleet->submitted;
    if (job->number == 1)
        fleet->first_job_at = job->submitted_at;
    if (fleet->watch.dormant)
        pthread_cond_signal(&fleet->watch.wake);
    clf_try_express(job);
    clf_fleet_unlock(fleet);
}

static bool check_earlier(const clf_launch *launch, clf_job *const *earlier, size_t count,
                          clf_error **error) {
    if (!clf_given(launch, "launch", error) || (count && !clf_given(earlier, "earlier", error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!earlier[i] || earlier[i]->fleet != launch->fleet) {
            CLF_FAIL(error, CLF_ERROR_ARGUMENT, "`earlier[%zu]` %s", i,
                     earlier[i] ? "belongs to a different fleet" : "is NULL");
            return false;
        }
    }
    return true;
}

clf_job *clf_submit_after(const clf_launch *launch, clf_job *const *earlier, size_t count,
                          clf_error **error) {
    clf_job *job = check_earlier(launch, earlier, count, error) ? new_job(launch, error) : NULL;
    if (!job)
        return NULL;
    clf_fleet_retain(job->fleet);
    clf_job_retain(job); /* For the queue. */
    add(job, earlier, count);
    return job;
}

clf_job *clf_submit(const clf_launch *launch, clf_error **error) {
    return clf_submit_after(launch, NULL, 0, error);
}
