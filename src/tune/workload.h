/* A job that can be run again and again on one device, with arrays of the tuner's own, and the
 * result that every variant of it must give. */
#ifndef CLF_TUNE_WORKLOAD_H
#define CLF_TUNE_WORKLOAD_H

#include "runtime/launch.h"

#include <clfleet/kernel.h>
#include <clfleet/reductions.h>

typedef struct clf_workload {
    clf_device *device;
    clf_fleet *fleet;

    /* Makes a new task from `source`, with the tuning that is stored now. */
    clf_task *(*make_task)(const struct clf_workload *workload, clf_error **error);
    const void *source;

    unsigned input_count, output_count;
    clf_array *inputs[CLF_MAX_ARRAYS];
    struct clf_output {
        const char *name;
        clf_array *array;
        void *expected;
        void *initial; /* Its contents before each job, or NULL if the job does not read it. */
    } outputs[CLF_MAX_ARRAYS];
    double tolerance;

    unsigned statistics; /* Those that the job computes, if it is from clf_summarize. */
    double expected_statistics[8];
} clf_workload;

/* Each adds a resident array of zeros with the type and shape of `like`, and returns it. */
clf_array *clf_workload_add_input(clf_workload *workload, const clf_array *like, clf_error **error);
clf_array *clf_workload_add_output(clf_workload *workload, const char *name, const clf_array *like,
                                   clf_error **error);

/* Returns memory for the caller to fill with the initial contents of the output that was added
 * last. */
void *clf_workload_add_initial(clf_workload *workload, clf_error **error);

/* Restores the initial contents of the outputs that have them. The calls below do this before each
 * job. */
bool clf_workload_rewind(const clf_workload *workload, clf_error **error);

/* Fills the inputs with noise: any integers, or floats from 0 to 1. */
bool clf_workload_fill(clf_workload *workload, clf_error **error);

/* Runs the task, and keeps its result as the right one. */
bool clf_workload_record(clf_workload *workload, clf_task *task, clf_error **error);

/* Runs the task, and fails with CLF_ERROR_CHECK if its result is not the recorded one. */
bool clf_workload_verify(clf_workload *workload, clf_task *task, clf_error **error);

/* Runs the task `repeats` times. Returns the mean seconds of a job, or 0 if any failed. */
double clf_workload_time(const clf_workload *workload, clf_task *task, unsigned repeats,
                         clf_error **error);

/* Returns the launch's task, and releases the launch. A NULL launch gives NULL. */
clf_task *clf_workload_task_of(clf_launch *launch, clf_error **error);

void clf_workload_clear(clf_workload *workload);

#endif
