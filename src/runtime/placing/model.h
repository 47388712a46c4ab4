/* What a job takes from the fleet's performance model, and what it adds. Jobs are of one kind if
 * they have the same task's kind, the same kinds of array, and sizes within a factor of two. */
#ifndef CLF_RUNTIME_PLACING_MODEL_H
#define CLF_RUNTIME_PLACING_MODEL_H

#include "runtime/job.h"

/* Sets the job's kind and ordinals, unless it has them. The other functions need them. */
void clf_model_open(clf_job *job);

/* Sets the start of a device's participant, and the earlier times among its prospects. */
void clf_model_of_device(clf_job *job, unsigned device);

/* The key of the job's active devices as a set, and the times that are kept under a key. */
uint64_t clf_model_device_set(const clf_job *job);
clf_estimate clf_model_recall(const clf_job *job, uint64_t key);

/* The key for the time that a device takes to get a task's program, as things stand. */
uint64_t clf_model_start_key(const clf_task *task, const clf_device *device);

/* Records the paces of a job that has ended well, and the time of its device set. */
void clf_model_learn(const clf_job *job);

/* Likewise, for an express job that took the device `seconds`. */
void clf_model_learn_express(const clf_job *job, const clf_device *device, double seconds,
                             double now);

#endif
