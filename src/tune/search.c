#include "tune/search.h"

#include "base/clock.h"
#include "base/text.h"
#include "plan/race.h"
#include "plan/search.h"
#include "runtime/built.h"

#include <math.h>

/* A short job is repeated until each variant's half of a trial takes this long. */
#define TRIAL_SECONDS 2e-3

/* A candidate gets the least number of trials, or up to the most while they take under
 * CANDIDATE_SECONDS in all. It gets fewer if it has taken PLAINLY_SLOWER times as long in each. */
#define LEAST_CANDIDATE_TRIALS 3
#define MOST_CANDIDATE_TRIALS 9
#define CANDIDATE_SECONDS 0.15
#define PLAINLY_SLOWER 1.3

/* The race has RACE_TRIALS if the budget allows, and more while they take under RACE_SECONDS. */
#define RACE_TRIALS 11
#define RACE_SECONDS 0.5

typedef struct {
    const clf_subject *subject;
    clf_tuning_run *run;
    clf_search search;
    clf_task *incumbent, *best; /* Each holds a reference. */
    unsigned repeats;           /* Of each variant's job in one trial. */
    unsigned variants;          /* The candidates tried so far. */
    bool stored_is_wrong;       /* The stored choice failed, so the default is the incumbent. */
    double seconds;             /* The time of one job of the incumbent. */
    double trial_seconds;       /* The time of one trial, with resetting the arrays. */
} search_state;

typedef struct {
    unsigned count;
    double ratios[CLF_MOST_TRIALS], baseline_seconds[CLF_MOST_TRIALS];
} trials;

static void report(const search_state *s, const clf_choice *choice, clf_tune_event event) {
    clf_text text;
    if (clf_text_open(&text, NULL))
        s->subject->describe(s->subject, choice, text.file);
    char *variant = clf_text_close(&text, true, NULL);
    event.subject = s->subject->name;
    event.variant = variant;
    event.tried = s->variants;
    clf_tuning_run_report(s->run, event);
    free(variant);
}

/* Times both tasks. Their order alternates between trials, so that going first favours neither. */
static bool run_trial(const search_state *s, clf_task *baseline, clf_task *challenger,
                      trials *so_far, clf_error **error) {
    clf_task *tasks[] = {baseline, challenger};
    double seconds[2];
    for (unsigned i = 0; i < 2; i++) {
        unsigned side = (so_far->count + i) % 2;
        seconds[side] = clf_workload_time(s->subject->workload, tasks[side], s->repeats, error);
        if (seconds[side] <= 0)
            return false;
    }
    so_far->baseline_seconds[so_far->count] = seconds[0];
    so_far->ratios[so_far->count++] = seconds[1] / seconds[0];
    return true;
}

/* Returns the challenger's time divided by that of the best so far, or INFINITY if a job failed. */
static double compare_with_best(const search_state *s, clf_task *challenger, clf_error **error) {
    trials all = {0};
    double began = clf_now(), least = INFINITY;
    for (bool goes_on = true; goes_on;) {
        if (!run_trial(s, s->best, challenger, &all, error))
            return INFINITY;
        least = fmin(least, all.ratios[all.count - 1]);
        double now = clf_now(), spent = now - began;
        goes_on = all.count < (spent < CANDIDATE_SECONDS ? MOST_CANDIDATE_TRIALS
                                                         : LEAST_CANDIDATE_TRIALS) &&
                  (least < PLAINLY_SLOWER || (all.count < 2 && spent < CANDIDATE_SECONDS)) &&
                  now + spent / all.count < s->run->deadline;
    }
    return clf_sorted_median(all.ratios, all.count);
}

/* Builds the program before any job needs it, since a job whose build fails would count as a
 * failure of the device. */
static clf_task *build(const search_state *s, const clf_choice *choice, clf_error **error) {
    clf_device *device = s->run->device;
    clf_task *task = s->subject->make_task(s->subject, choice, error);
    const char *why = task ? task->variant(task, &device->traits, &(clf_variant){0}) : NULL;
    if (why)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "the device %s", why);
    if (!task || (!why && clf_built_get(task, device, NULL, error)))
        return task;
    clf_task_release(task);
    return NULL;
}

/* Reports a variant as rejected. After a driver's error the incumbent is run again: if that fails
 * too, the device is at fault and the tuning run ends. */
static void reject(const search_state *s, const clf_choice *choice, clf_error *error) {
    if (clf_error_code(error) == CLF_ERROR_DEVICE)
        clf_workload_verify(s->subject->workload, s->incumbent, &s->run->error);
    report(s, choice, (clf_tune_event){CLF_TUNE_REJECTED, .note = clf_error_message(error)});
    clf_error_release(error);
}

static void try_candidate(search_state *s, const clf_choice *choice) {
    const clf_subject *subject = s->subject;
    s->variants++;
    report(s, choice, (clf_tune_event){.kind = CLF_TUNE_TRYING});
    if (s->run->error)
        return;
    clf_error *error = NULL;
    double began = clf_now(), ratio = INFINITY;
    clf_task *task = build(s, choice, &error);
    if (task && clf_workload_verify(subject->workload, task, &error)) {
        clf_tuning_run_count_build(s->run, clf_now() - began);
        ratio = compare_with_best(s, task, &error);
    }
    if (ratio < CLF_SEARCH_MARGIN && subject->check_winner &&
        !subject->check_winner(subject, choice, &error))
        ratio = INFINITY;
    if (error)
        reject(s, choice, error);
    if (clf_search_tell(&s->search, choice, ratio)) {
        clf_task_release(s->best);
        s->best = task;
    } else if (task) {
        clf_task_release(task);
    }
}

/* Tries candidates until none is left, or returns false once another would leave no time for the
 * race. The first candidate may use the whole budget, and later ones must end by `until`. */
static bool search(search_state *s, double until) {
    const clf_subject *subject = s->subject;
    for (clf_choice choice; !s->run->error && clf_search_next(&s->search, &choice);) {
        double needed = s->run->build_seconds[s->run->device->index] +
                        (LEAST_CANDIDATE_TRIALS + CLF_LEAST_TRIALS) * s->trial_seconds;
        if (subject->fits && !subject->fits(subject, &choice))
            clf_search_tell(&s->search, &choice, NAN);
        else if (clf_now() + needed > (s->variants ? until : s->run->deadline))
            return false;
        else
            try_candidate(s, &choice);
    }
    return true;
}

/* The best of many noisy times may have been lucky, so only new trials can show that it is faster.
 */
static bool race(const search_state *s, clf_tune_event *result) {
    trials all = {0};
    double began = clf_now();
    while (all.count < (clf_now() - began < RACE_SECONDS ? CLF_MOST_TRIALS : RACE_TRIALS) &&
           clf_now() + s->trial_seconds < s->run->deadline)
        if (!run_trial(s, s->incumbent, s->best, &all, &s->run->error))
            return false;
    if (!clf_race_is_won(all.ratios, all.count))
        return false;
    result->seconds_before = clf_sorted_median(all.baseline_seconds, all.count);
    result->seconds_after = result->seconds_before * clf_sorted_median(all.ratios, all.count);
    return true;
}

static void conclude(const search_state *s, bool is_complete) {
    const clf_subject *subject = s->subject;
    clf_tuning_run *run = s->run;
    clf_tune_event result = {CLF_TUNE_KEPT, .seconds_before = s->seconds,
                             .seconds_after = s->seconds, .is_cut_short = !is_complete};
    bool is_won = s->best != s->incumbent && race(s, &result);
    const clf_choice *choice = &s->search.tried[is_won ? s->search.best : 0].choice;
    if ((is_won || s->stored_is_wrong) && !run->error) {
        result.kind = CLF_TUNE_STORED;
        double gain = result.seconds_before / result.seconds_after;
        clf_tuning_store(run->fleet, run->device->index, subject->make_entry(subject, choice, gain),
                         &run->error);
    }
    if (s->variants || s->stored_is_wrong)
        report(s, choice, result);
    else if (is_complete)
        clf_tuning_run_skip(run, subject->name, "there is nothing else to try");
    else
        clf_tuning_run_skip_for_time(run, subject->name);
}

/* Records the default choice's output as the right one, and checks that a second job repeats it. If
 * the stored choice gave the reference, errors within the tolerance could add up over many tunings.
 */
static bool run_default(search_state *s, clf_error **error) {
    clf_workload *workload = s->subject->workload;
    double began = clf_now();
    s->incumbent = build(s, &s->subject->knobs.usual, error);
    if (!s->incumbent || !clf_workload_record(workload, s->incumbent, error))
        return false;
    clf_tuning_run_count_build(s->run, clf_now() - began);
    return clf_workload_verify(workload, s->incumbent, error);
}

/* Makes the stored choice the incumbent in place of the default, if it still gives the right
 * output. */
static void install_incumbent(search_state *s) {
    const clf_subject *subject = s->subject;
    clf_search_start(&s->search, &subject->knobs, &subject->incumbent);
    if (clf_choices_equal(&subject->incumbent, &subject->knobs.usual))
        return;
    clf_error *error = NULL;
    clf_task *task = build(s, &subject->incumbent, &error), *loser = task;
    if (task && clf_workload_verify(subject->workload, task, &error)) {
        loser = s->incumbent;
        s->incumbent = task;
    } else {
        s->stored_is_wrong = true;
        reject(s, &subject->incumbent, error);
        clf_search_start(&s->search, &subject->knobs, &subject->knobs.usual);
        clf_search_tell(&s->search, &subject->incumbent, INFINITY);
    }
    if (loser)
        clf_task_release(loser);
}

static bool time_incumbent(search_state *s, clf_error **error) {
    const clf_workload *workload = s->subject->workload;
    double began = clf_now();
    s->seconds = clf_workload_time(workload, s->incumbent, 1, error);
    double once = fmax(clf_now() - began, 1e-5);
    s->repeats = (unsigned)ceil(TRIAL_SECONDS / once);
    s->trial_seconds = 2 * s->repeats * once;
    if (s->repeats > 1 && s->seconds > 0)
        s->seconds = clf_workload_time(workload, s->incumbent, s->repeats, error);
    return s->seconds > 0;
}

/* A subject that this device can't build or repeat is skipped. Any other error ends the tuning run.
 */
static void give_up(const clf_subject *subject, clf_error *error) {
    clf_code code = clf_error_code(error);
    char why[512];
    snprintf(why, sizeof why, "%s%s",
             code == CLF_ERROR_CHECK ? "its output differs from run to run: " : "",
             clf_error_message(error));
    if (code == CLF_ERROR_CHECK || code == CLF_ERROR_UNSUPPORTED || code == CLF_ERROR_BUILD)
        clf_tuning_run_skip(subject->run, subject->name, why);
    else
        clf_error_share(&subject->run->error, error);
}

static void search_and_race(search_state *s, unsigned searches_left) {
    s->best = clf_task_retain(s->incumbent);
    bool is_complete = search(s, clf_tuning_run_search_deadline(s->run, searches_left));
    if (!s->run->error)
        conclude(s, is_complete);
    clf_task_release(s->best);
}

void clf_search_subject(const clf_subject *subject, unsigned searches_left) {
    clf_tuning_run *run = subject->run;
    if (!clf_tuning_run_has_time(run)) {
        clf_tuning_run_skip_for_time(run, subject->name);
        return;
    }
    search_state s = {.subject = subject, .run = run};
    clf_error *error = NULL;
    report(&s, &subject->incumbent, (clf_tune_event){.kind = CLF_TUNE_TRYING});
    if (!run->error && run_default(&s, &error)) {
        install_incumbent(&s);
        if (time_incumbent(&s, &error))
            search_and_race(&s, searches_left);
    }
    if (error)
        give_up(subject, error);
    if (s.incumbent)
        clf_task_release(s.incumbent);
    clf_error_release(error);
}
