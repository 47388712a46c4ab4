/* A launch gives a task for each submission. */
#ifndef CLF_RUNTIME_LAUNCH_H
#define CLF_RUNTIME_LAUNCH_H

#include "runtime/task.h"

/* An operation with settings of its own allocates a struct that starts with this. */
struct clf_launch {
    clf_fleet *fleet; /* It holds a reference. */
    size_t fixed_steps;
    int device;       /* The device that it is pinned to, or CLF_ANY_DEVICE. */
    bool is_trial;    /* Nothing is learnt from its jobs. */
    clf_error *error; /* The first that a setter made. */
    /* What a task that enqueues its own passes needs for this job alone. It must outlast the job.
     */
    const void *values;

    clf_task *_Atomic task; /* If it is NULL, the functions below are set. */
    clf_task *(*make_task)(const clf_launch *launch, clf_error **error);
    /* Or NULL. It makes the task for a joint, if the usual one has a `joint_refusal`. */
    clf_task *(*make_joint_task)(const clf_launch *launch, clf_error **error);
    void (*clear)(clf_launch *launch);
};

/* Seals a task that has an operand, and takes it over whether or not this succeeds. */
clf_launch *clf_launch_from_task(clf_task *task, clf_error **error);

/* Likewise, for any task. */
clf_launch *clf_launch_of(clf_fleet *fleet, clf_task *task, clf_error **error);

/* Returns a reference to the task as the launch now stands, or the error of a setter. */
clf_task *clf_launch_task(const clf_launch *launch, clf_error **error);

/* Likewise, and its arrays may be spread. */
clf_task *clf_launch_joint_task(const clf_launch *launch, clf_error **error);

/* A setter calls this, so that the task is made again. */
void clf_launch_change(clf_launch *launch);

#endif
