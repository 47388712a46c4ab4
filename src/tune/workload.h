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

    /* Makes a new task, as a launch would now. */
    clf_task *(*make_task)(const struct clf_workload *workload, clf_error **error);
    const void *source;

    unsigned input_count, output_count;
    clf_array *inputs[CLF_MAX_ARRAYS];
    struct clf_output {
        const char *name;
        clf_array *array;
        void *expected;
        void *start; /* What it holds before each run, or NULL if the job does not read it. */
    } outputs[CLF_MAX_ARRAYS];
    double tolerance;

    unsigned statistics; /* Those that it finds, if it is from clf_summarize. */
    double expected_statistics[8];
} clf_workload;

/* Each adds a resident array of zeros with the type and shape of `like`, and returns it. */
clf_array *clf_workload_add_input(clf_workload *workload, const clf_array *like, clf_error **error);
clf_array *clf_workload_add_output(clf_workload *workload, const char *name, const clf_array *like,
                                   clf_error **error);

/* Returns memory for the caller to fill with the start of the output that was added last. */
void *clf_workload_add_start(clf_workload *workload, clf_error **error);

/* Gives each output that has a start that again. Every run does so first. */
bool clf_workload_rewind(const clf_workload *workload, clf_error **error);

/* Fills the inputs with noise: any integers, or floats from 0 to 1. */
bool clf_workload_fill(clf_workload *workload, clf_error **error);

/* Runs the task, and keeps its result as the right one. */
bool clf_workload_record(clf_workload *workload, clf_task *task, clf_error **error);

/* Runs the task, and fails with CLF_ERROR_CHECK if its result is not that. */
bool clf_workload_verify(clf_workload *workload, clf_task *task, clf_error **error);

/* Returns the seconds that each of so many runs took, or 0 if one failed. */
double clf_workload_time(const clf_workload *workload, clf_task *task, unsigned runs,
                         clf_error **error);

/* Returns the task of a launch, which it releases. That may be NULL. */
clf_task *clf_workload_task_of(clf_launch *launch, clf_error **error);

void clf_workload_clear(clf_workload *workload);

#endif
