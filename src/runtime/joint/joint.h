/* A launch that several processes run together. joint.c runs its rounds, joint_reach.c says what
 * its steps touch, and joint_partial.c moves what they add up. */
#ifndef CLF_RUNTIME_JOINT_JOINT_H
#define CLF_RUNTIME_JOINT_JOINT_H

#include "runtime/joint/subtask.h"
#include "runtime/launch.h"

#include <clfleet/joint.h>

/* A process's share, its middle, and the two ends. */
#define CLF_KEPT_SUBTASKS 4

struct clf_joint {
    clf_launch launch; /* A copy of the settings, with the first round's task. */
    clf_whole whole;   /* The round's. */
    bool is_running, has_ended_well;
    clf_array *merged[CLF_MAX_OPERANDS];

    unsigned array_count;
    clf_array arrays[CLF_MAX_OPERANDS]; /* The operands' arrays that are spread. */

    /* The round's latest subtasks, which later runs are likely to submit again. */
    struct {
        clf_range steps;
        clf_launch *launch;
    } subtasks[CLF_KEPT_SUBTASKS];
    unsigned subtasks_made;

    clf_job **jobs; /* Not yet waited for. */
    size_t job_count, job_room;
    char *partial;
};

/* A task with no steps may still have copies to make, so callers see one step. */
static inline clf_range clf_joint_range(const clf_joint *joint, clf_interval steps) {
    return (clf_range){steps.first, clf_min(steps.first + steps.count, joint->whole.task->steps)};
}

bool clf_joint_check_steps(const clf_joint *joint, clf_interval steps, clf_error **error);

/* Checks the first task's operands, and lists those that are spread. */
bool clf_joint_find_arrays(clf_joint *joint, clf_error **error);

/* Waits for its jobs. Fails if one did, or if no run is under way. */
bool clf_joint_settle(clf_joint *joint, clf_error **error);

/* These make the answers ready for a run, and write those that tiles have merged. */
bool clf_joint_clear_answers(clf_joint *joint, clf_error **error);
bool clf_joint_write_merged(clf_joint *joint, clf_error **error);

#endif
