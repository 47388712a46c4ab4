#include "runtime/joint/joint.h"

#include "base/error.h"
#include "runtime/waiting.h"

#include <stdlib.h>

static void forget_subtasks(clf_joint *joint) {
    for (unsigned i = 0; i < CLF_KEPT_SUBTASKS; i++) {
        clf_launch_release(joint->subtasks[i].launch);
        joint->subtasks[i].launch = NULL;
    }
}

/* Takes the task over. */
static bool begin_round(clf_joint *joint, clf_task *task, clf_error **error) {
    clf_task *last = joint->whole.task;
    joint->whole.task = task;
    if (last)
        clf_task_release(last);
    if (task == last && joint->whole.device)
        return true;
    forget_subtasks(joint);
    const clf_fleet *fleet = joint->launch.fleet;
    clf_error *refusal = NULL;
    joint->whole.device = NULL;
    for (unsigned i = 0; !joint->whole.device && i < fleet->device_count; i++) {
        const clf_device *device = &fleet->devices[i];
        if (device->selected && clf_task_variant(task, device, &(clf_variant){0}, &refusal))
            joint->whole.device = &device->traits;
    }
    if (!joint->whole.device && refusal)
        clf_error_share(error, refusal);
    clf_error_release(refusal);
    return joint->whole.device != NULL;
}

clf_joint *clf_joint_new(clf_fleet *fleet, const clf_launch *launch, clf_error **error) {
    if (!clf_given(fleet, "fleet", error) || !clf_given(launch, "launch", error))
        return NULL;
    if (launch->fleet != fleet) {
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the launch belongs to a different fleet");
        return NULL;
    }
    clf_task *task = clf_launch_joint_task(launch, error);
    if (!task)
        return NULL;
    clf_joint *joint = calloc(1, sizeof *joint);
    if (!clf_allocated(joint, error)) {
        clf_task_release(task);
        return NULL;
    }
    joint->launch = (clf_launch){.fleet = clf_fleet_retain(fleet),
                                 .fixed_steps = launch->fixed_steps,
                                 .device = launch->device,
                                 .task = task};
    joint->whole.merged = joint->merged;
    if (begin_round(joint, clf_task_retain(task), error) && clf_joint_find_arrays(joint, error))
        return joint;
    clf_joint_release(joint);
    return NULL;
}

static bool check_running(const clf_joint *joint, clf_error **error) {
    if (clf_given(joint, "joint", error) && !joint->is_running)
        CLF_FAIL(error, CLF_ERROR_ARGUMENT, "the joint has no run under way");
    return joint && joint->is_running;
}

bool clf_joint_settle(clf_joint *joint, clf_error **error) {
    bool ok = check_running(joint, error);
    for (size_t i = 0; joint && i < joint->job_count; i++) {
        clf_job_await_removal(joint->jobs[i]);
        ok &= clf_job_wait(joint->jobs[i], error);
        clf_job_drop(joint->jobs[i]);
    }
    if (joint)
        joint->job_count = 0;
    return ok;
}

static void stop(clf_joint *joint) {
    clf_joint_settle(joint, NULL);
    joint->is_running = joint->has_ended_well = false;
    clf_accumulator *accumulator = joint->whole.accumulator;
    if (accumulator)
        clf_accumulator_clear(accumulator);
    clf_accumulator_free(accumulator);
    joint->whole.accumulator = NULL;
}

bool clf_joint_start(clf_joint *joint, clf_error **error) {
    if (!clf_given(joint, "joint", error))
        return false;
    stop(joint);
    clf_task *task = joint->launch.task;
    return joint->is_running = begin_round(joint, clf_task_retain(task), error) &&
                               clf_joint_clear_answers(joint, error) &&
                               (!task->new_accumulator ||
                                (joint->whole.accumulator = clf_accumulator_open(task, error)));
}

static clf_launch *subtask_for(clf_joint *joint, clf_range steps, clf_error **error) {
    for (unsigned i = 0; i < CLF_KEPT_SUBTASKS; i++)
        if (joint->subtasks[i].launch && joint->subtasks[i].steps.begin == steps.begin &&
            joint->subtasks[i].steps.end == steps.end)
            return joint->subtasks[i].launch;
    clf_task *task = clf_subtask_new(&joint->whole, steps, error);
    clf_launch *launch = task ? clf_launch_of(joint->launch.fleet, task, error) : NULL;
    if (!launch)
        return NULL;
    launch->fixed_steps = joint->launch.fixed_steps;
    launch->device = joint->launch.device;
    unsigned place = joint->subtasks_made++ % CLF_KEPT_SUBTASKS;
    clf_launch_release(joint->subtasks[place].launch);
    joint->subtasks[place].steps = steps;
    return joint->subtasks[place].launch = launch;
}

static bool make_room(clf_joint *joint, clf_error **error) {
    if (joint->job_count < joint->job_room)
        return true;
    size_t room = 2 * joint->job_room + CLF_KEPT_SUBTASKS;
    clf_job **jobs = reallocarray(joint->jobs, room, sizeof(clf_job *));
    if (!clf_allocated(jobs, error))
        return false;
    joint->jobs = jobs;
    joint->job_room = room;
    return true;
}

bool clf_joint_check_steps(const clf_joint *joint, clf_interval steps, clf_error **error) {
    size_t all = clf_joint_steps(joint), grain = clf_joint_grain(joint);
    if (steps.count && steps.first < all && steps.count <= all - steps.first &&
        steps.first % grain == 0 && (steps.count % grain == 0 || steps.first + steps.count == all))
        return true;
    CLF_FAIL(error, CLF_ERROR_ARGUMENT,
             "%zu steps from step %zu are not a cut of all %zu at multiples of %zu", steps.count,
             steps.first, all, grain);
    return false;
}

clf_job *clf_joint_submit(clf_joint *joint, clf_interval steps, clf_error **error) {
    if (!check_running(joint, error) || !clf_joint_check_steps(joint, steps, error) ||
        !make_room(joint, error))
        return NULL;
    clf_launch *launch = subtask_for(joint, clf_joint_range(joint, steps), error);
    clf_job *job = launch ? clf_submit(launch, error) : NULL;
    if (job)
        clf_job_retain(joint->jobs[joint->job_count++] = job);
    return job;
}

static bool has_tiles(const clf_task *task) {
    for (unsigned i = 0; i < task->operand_count; i++)
        if (!task->operands[i].untiled)
            return true;
    return false;
}

/* A continuation that works on the accumulator alone is run by every process for itself. */
bool clf_joint_next(clf_joint *joint, bool *has_more, clf_error **error) {
    if (!clf_given(has_more, "has_more", error))
        return false;
    *has_more = false;
    while (clf_joint_settle(joint, error)) {
        clf_accumulator *accumulator = joint->whole.accumulator;
        clf_task *continuation = NULL;
        if (accumulator && accumulator->close &&
            !clf_accumulator_close(accumulator, joint->launch.task, joint->whole.task,
                                   &continuation, error))
            break;
        if (!continuation) {
            joint->is_running = false;
            return joint->has_ended_well = clf_joint_write_merged(joint, error);
        }
        if (!begin_round(joint, continuation, error))
            break;
        if (has_tiles(continuation))
            return *has_more = true;
        clf_job *job = clf_joint_submit(joint, (clf_interval){0, continuation->steps}, error);
        clf_job_release(job);
        if (!job)
            break;
    }
    if (joint)
        joint->is_running = false;
    return false;
}

void clf_joint_fail(clf_joint *joint, clf_error *cause) {
    if (!joint || !cause)
        return;
    for (size_t i = 0; i < joint->job_count; i++)
        clf_job_cancel(joint->jobs[i]);
    stop(joint);
    const clf_task *task = joint->launch.task;
    for (const clf_operand *o = task->operands; o < task->operands + task->operand_count; o++) {
        if (!clf_operand_is_output(o))
            continue;
        clf_await_conflicts(joint->launch.fleet, clf_operand_use(o));
        clf_region region = clf_operand_region(o);
        clf_storage_record(o->array.storage, &region, cause);
    }
}

void clf_joint_release(clf_joint *joint) {
    if (!joint)
        return;
    stop(joint);
    forget_subtasks(joint);
    for (unsigned i = 0; i < CLF_MAX_OPERANDS; i++)
        clf_array_release(joint->merged[i]);
    clf_task_release(joint->whole.task);
    clf_task_release(joint->launch.task);
    clf_fleet_release(joint->launch.fleet);
    free(joint->jobs);
    free(joint->partial);
    free(joint);
}
