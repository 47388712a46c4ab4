#include "tune/tuning_run.h"

#include "base/clock.h"
#include "base/error.h"

#include <math.h>

/* A search with time for fewer builds than this would spend most of it on the incumbent. */
#define USEFUL_BUILDS 6

static double build_seconds(const clf_tuning_run *run) {
    return run->build_seconds[run->device->index];
}

void clf_tuning_run_start_item(clf_tuning_run *run, unsigned items_left) {
    double now = clf_now();
    run->item_deadline = now + (run->deadline - now) / items_left;
}

bool clf_tuning_run_has_time(const clf_tuning_run *run) {
    return clf_now() + 2.5 * build_seconds(run) < run->deadline;
}

double clf_tuning_run_search_deadline(const clf_tuning_run *run, unsigned searches_left) {
    double now = clf_now();
    double share =
        fmax((run->item_deadline - now) / searches_left, USEFUL_BUILDS * build_seconds(run));
    return fmin(now + share, run->deadline);
}

/* The estimate rises at once but falls slowly: a quick build may have come from the driver's cache.
 */
void clf_tuning_run_count_build(clf_tuning_run *run, double seconds) {
    run->build_seconds[run->device->index] =
        fmax(seconds, 0.75 * build_seconds(run) + 0.25 * seconds);
}

void clf_tuning_run_report(clf_tuning_run *run, clf_tune_event event) {
    double spent = (clf_now() - run->began) / (run->deadline - run->began);
    event.device = run->device->index;
    event.variant = event.variant ? event.variant : "";
    event.note = event.note ? event.note : "";
    event.progress = fmin(fmax(run->done, spent), 1);
    if (run->callback && !run->error && !run->callback(run->user, &event))
        CLF_FAIL(&run->error, CLF_ERROR_CANCELLED, "the tuning was cancelled");
}

void clf_tuning_run_skip(clf_tuning_run *run, const char *subject, const char *why) {
    clf_tuning_run_report(run, (clf_tune_event){CLF_TUNE_SKIPPED, .subject = subject, .note = why});
}

void clf_tuning_run_skip_for_time(clf_tuning_run *run, const char *subject) {
    clf_tuning_run_report(run,
                          (clf_tune_event){CLF_TUNE_SKIPPED, .subject = subject,
                                           .note = "the budget is spent", .is_cut_short = true});
}
