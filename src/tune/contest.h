/* Tuning one subject on one device: a search for the best choice, and then its race against the
 * holder, which is the one in use. Times are only ever compared side by side, since a device's
 * speed drifts by more than most gains. */
#ifndef CLF_TUNE_CONTEST_H
#define CLF_TUNE_CONTEST_H

#include "runtime/tuning/tuning.h"
#include "tune/session.h"
#include "tune/workload.h"

/* What is being tuned allocates a struct that starts with this. */
typedef struct clf_contest {
    clf_session *session;
    clf_workload *workload;
    char subject[CLF_SUBJECT_BYTES];
    clf_knobs knobs;
    clf_choice holder;

    bool (*fits)(const struct clf_contest *contest, const clf_choice *choice); /* Or NULL. */
    clf_task *(*make_task)(const struct clf_contest *contest, const clf_choice *choice,
                           clf_error **error);
    /* Or NULL. A further test, for one that is about to become the best. */
    bool (*vet)(const struct clf_contest *contest, const clf_choice *choice, clf_error **error);
    void (*describe)(const struct clf_contest *contest, const clf_choice *choice, FILE *out);
    clf_entry *(*make_entry)(const struct clf_contest *contest, const clf_choice *choice,
                             double gain);
} clf_contest;

/* It takes one of so many `parts` of what is left of the session's turn. */
void clf_contest_hold(const clf_contest *contest, unsigned parts);

/* Tunes each tuning config of the workload's task. Returns false if none has knobs on the device.
 */
bool clf_tune_configs(clf_session *session, clf_workload *workload);

#endif
