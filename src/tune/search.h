/* Tuning one subject on one device. A search finds the best candidate, which then races the
 * incumbent: the choice that is in use. A device's speed drifts by more than most gains, so times
 * are compared only within a trial, which runs two variants back to back. */
#ifndef CLF_TUNE_SEARCH_H
#define CLF_TUNE_SEARCH_H

#include "runtime/tuning/tuning.h"
#include "tune/tuning_run.h"
#include "tune/workload.h"

/* What to tune, and how to run a choice of its knobs. Each kind of subject embeds this as the
 * first member of its own struct. */
typedef struct clf_subject {
    clf_tuning_run *run;
    clf_workload *workload;
    char name[CLF_SUBJECT_BYTES];
    clf_knobs knobs;
    clf_choice incumbent;

    bool (*fits)(const struct clf_subject *subject, const clf_choice *choice); /* Or NULL. */
    clf_task *(*make_task)(const struct clf_subject *subject, const clf_choice *choice,
                           clf_error **error);
    /* Or NULL. A slower test of correctness, run only on a candidate that beats the best so far. */
    bool (*check_winner)(const struct clf_subject *subject, const clf_choice *choice,
                         clf_error **error);
    void (*describe)(const struct clf_subject *subject, const clf_choice *choice, FILE *out);
    clf_entry *(*make_entry)(const struct clf_subject *subject, const clf_choice *choice,
                             double gain);
} clf_subject;

/* Searches, races, and stores the winner. The current item's remaining time is divided evenly among
 * `searches_left` searches, of which this is the first. */
void clf_search_subject(const clf_subject *subject, unsigned searches_left);

/* Tunes each tuning config of the workload's task. Returns false if none has knobs on the device.
 */
bool clf_tune_configs(clf_tuning_run *run, clf_workload *workload);

#endif
