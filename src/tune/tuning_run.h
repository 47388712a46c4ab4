/* One call of clf_tuner_run: its budget of time, and the events that it reports. An item is one
 * sample, chain or launch on one device. */
#ifndef CLF_TUNE_TUNING_RUN_H
#define CLF_TUNE_TUNING_RUN_H

#include "device/device.h"
#include "runtime/fleet.h"

#include <clfleet/tune.h>

typedef struct {
    clf_fleet *fleet;
    clf_device *device; /* The one that is being tuned. */
    clf_tune_callback *callback;
    void *user;
    double began, deadline;
    double item_deadline;                  /* The time after this is kept for later items. */
    double done;                           /* The fraction of the items that are finished. */
    double build_seconds[CLF_MAX_DEVICES]; /* The recent time to build a variant and run it once. */
    clf_error *error;                      /* The first error, which ends the run. */
} clf_tuning_run;

/* Divides the remaining time evenly among `items_left` items, and starts the first. */
void clf_tuning_run_start_item(clf_tuning_run *run, unsigned items_left);

/* Whether the budget has room to run the variant in use, and one more. */
bool clf_tuning_run_has_time(const clf_tuning_run *run);

/* When the next of the item's `searches_left` searches should end. While the budget lasts, a search
 * has time to build a few variants, even if that takes it past the item's deadline. */
double clf_tuning_run_search_deadline(const clf_tuning_run *run, unsigned searches_left);

void clf_tuning_run_count_build(clf_tuning_run *run, double seconds);

/* Calls the user's callback, after filling in the event's device, progress and NULL strings. */
void clf_tuning_run_report(clf_tuning_run *run, clf_tune_event event);
void clf_tuning_run_skip(clf_tuning_run *run, const char *subject, const char *why);
void clf_tuning_run_skip_for_time(clf_tuning_run *run, const char *subject);

#endif
