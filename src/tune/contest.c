#include "tune/contest.h"

#include "base/clock.h"
#include "base/text.h"
#include "plan/race.h"
#include "plan/search.h"
#include "runtime/built.h"

#include <math.h>

/* A short job is run so many times over that each side of a heat takes this long. */
#define HEAT_SECONDS 2e-3

/* A try has a few heats, and more while they are cheap, unless it is plainly the slower. */
#define LEAST_TRY_HEATS 3
#define MOST_TRY_HEATS 9
#define TRY_SECONDS 0.15
#define PLAINLY_SLOWER 1.3

/* A race has so many heats if the budget allows, and more while they are cheap. */
#define RACE_HEATS 11
#define RACE_SECONDS 0.5

typedef struct {
    const clf_contest *contest;
    clf_session *session;
    clf_search search;
    clf_task *holder, *best; /* Each is a reference. */
    unsigned runs;           /* On each side of a heat. */
    unsigned variants;
    bool is_deposed;     /* What was stored is wrong, so the default has become the holder. */
    double seconds;      /* Of the holder's job. */
    double heat_seconds; /* With all that is done between runs. */
} statuses;

typedef struct {
    unsigned count;
    double ratios[CLF_MOST_HEATS], holder_seconds[CLF_MOST_HEATS];
} heats;

static void tell(const statuses *s, const clf_choice *choice, clf_tune_event event) {
    clf_text text;
    if (clf_text_open(&text, NULL))
        s->contest->describe(s->contest, choice, text.file);
    char *variant = clf_text_close(&text, true, NULL);
    event.subject = s->contest->subject;
    event.variant = variant;
    event.tried = s->variants;
    clf_session_tell(s->session, event);
    free(variant);
}

/* They take turns to go first. */
static bool run_heat(const statuses *s, clf_task *holder, clf_task *challenger, heats *so_far,
                     clf_error **error) {
    clf_task *tasks[] = {holder, challenger};
    double seconds[2];
    for (unsigned i = 0; i < 2; i++) {
        unsigned side = (so_far->count + i) % 2;
        seconds[side] = clf_workload_time(s->contest->workload, tasks[side], s->runs, error);
        if (seconds[side] <= 0)
            return false;
    }
    so_far->holder_seconds[so_far->count] = seconds[0];
    so_far->ratios[so_far->count++] = seconds[1] / seconds[0];
    return true;
}

/* Returns the challenger's time over the best's, or INFINITY. */
static double compare_with_best(const statuses *s, clf_task *challenger, clf_error **error) {
    heats all = {0};
    double began = clf_now(), least = INFINITY;
    for (bool goes_on = true; goes_on;) {
        if (!run_heat(s, s->best, challenger, &all, error))
            return INFINITY;
        least = fmin(least, all.ratios[all.count - 1]);
        double now = clf_now(), spent = now - began;
        goes_on = all.count < (spent < TRY_SECONDS ? MOST_TRY_HEATS : LEAST_TRY_HEATS) &&
                  (least < PLAINLY_SLOWER || (all.count < 2 && spent < TRY_SECONDS)) &&
                  now + spent / all.count < s->session->deadline;
    }
    return clf_middle(all.ratios, all.count);
}

/* A job that can't build its program would count against the device. */
static clf_task *build(const statuses *s, const clf_choice *choice, clf_error **error) {
    clf_device *device = s->session->device;
    clf_task *task = s->contest->make_task(s->contest, choice, error);
    const char *why = task ? task->variant(task, &device->traits, &(clf_variant){0}) : NULL;
    if (why)
        CLF_FAIL(error, CLF_ERROR_UNSUPPORTED, "the device %s", why);
    if (!task || (!why && clf_built_get(task, device, NULL, error)))
        return task;
    clf_task_release(task);
    return NULL;
}

/* A driver's failure is the variant's only if the device can still run the holder. */
static void reject(const statuses *s, const clf_choice *choice, clf_error *error) {
    if (clf_error_code(error) == CLF_ERROR_DEVICE)
        clf_workload_verify(s->contest->workload, s->holder, &s->session->error);
    tell(s, choice, (clf_tune_event){CLF_TUNE_REJECTED, .note = clf_error_message(error)});
    clf_error_release(error);
}

static void try_choice(statuses *s, const clf_choice *choice) {
    const clf_contest *contest = s->contest;
    s->variants++;
    tell(s, choice, (clf_tune_event){.kind = CLF_TUNE_TRYING});
    if (s->session->error)
        return;
    clf_error *error = NULL;
    double began = clf_now(), ratio = INFINITY;
    clf_task *task = build(s, choice, &error);
    if (task && clf_workload_verify(contest->workload, task, &error)) {
        clf_session_count_build(s->session, clf_now() - began);
        ratio = compare_with_best(s, task, &error);
    }
    if (ratio < CLF_SEARCH_MARGIN && contest->vet && !contest->vet(contest, choice, &error))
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

/* Returns false if time ran out first. Enough is kept for the race. */
static bool search(statuses *s, double until) {
    const clf_contest *contest = s->contest;
    for (clf_choice choice; !s->session->error && clf_search_next(&s->search, &choice);) {
        double needed = s->session->build_seconds[s->session->device->index] +
                        (LEAST_TRY_HEATS + CLF_LEAST_HEATS) * s->heat_seconds;
        if (contest->fits && !contest->fits(contest, &choice))
            clf_search_tell(&s->search, &choice, NAN);
        else if (clf_now() + needed > (s->variants ? until : s->session->deadline))
            return false;
        else
            try_choice(s, &choice);
    }
    return true;
}

/* The search chose the best of many noisy times, so only new ones can show that it is faster. */
static bool race(const statuses *s, clf_tune_event *result) {
    heats all = {0};
    double began = clf_now();
    while (all.count < (clf_now() - began < RACE_SECONDS ? CLF_MOST_HEATS : RACE_HEATS) &&
           clf_now() + s->heat_seconds < s->session->deadline)
        if (!run_heat(s, s->holder, s->best, &all, &s->session->error))
            return false;
    if (!clf_race_is_won(all.ratios, all.count))
        return false;
    result->seconds_before = clf_middle(all.holder_seconds, all.count);
    result->seconds_after = result->seconds_before * clf_middle(all.ratios, all.count);
    return true;
}

static void conclude(const statuses *s, bool is_complete) {
    const clf_contest *contest = s->contest;
    clf_session *session = s->session;
    clf_tune_event result = {CLF_TUNE_KEPT, .seconds_before = s->seconds,
                             .seconds_after = s->seconds, .is_cut_short = !is_complete};
    bool is_won = s->best != s->holder && race(s, &result);
    const clf_choice *choice = &s->search.tried[is_won ? s->search.best : 0].choice;
    if ((is_won || s->is_deposed) && !session->error) {
        result.kind = CLF_TUNE_STORED;
        double gain = result.seconds_before / result.seconds_after;
        clf_tuning_store(session->fleet, session->device->index,
                         contest->make_entry(contest, choice, gain), &session->error);
    }
    if (s->variants || s->is_deposed)
        tell(s, choice, result);
    else if (is_complete)
        clf_session_skip(session, contest->subject, "there is nothing else to try");
    else
        clf_session_skip_for_time(session, contest->subject);
}

/* The default gives the right result, so no drift builds up from one tuning to the next. It must
 * give that twice. */
static bool run_default(statuses *s, clf_error **error) {
    clf_workload *workload = s->contest->workload;
    double began = clf_now();
    s->holder = build(s, &s->contest->knobs.usual, error);
    if (!s->holder || !clf_workload_record(workload, s->holder, error))
        return false;
    clf_session_count_build(s->session, clf_now() - began);
    return clf_workload_verify(workload, s->holder, error);
}

static void install_holder(statuses *s) {
    const clf_contest *contest = s->contest;
    clf_search_start(&s->search, &contest->knobs, &contest->holder);
    if (clf_choices_equal(&contest->holder, &contest->knobs.usual))
        return;
    clf_error *error = NULL;
    clf_task *task = build(s, &contest->holder, &error), *loser = task;
    if (task && clf_workload_verify(contest->workload, task, &error)) {
        loser = s->holder;
        s->holder = task;
    } else {
        s->is_deposed = true;
        reject(s, &contest->holder, error);
        clf_search_start(&s->search, &contest->knobs, &contest->knobs.usual);
        clf_search_tell(&s->search, &contest->holder, INFINITY);
    }
    if (loser)
        clf_task_release(loser);
}

static bool time_holder(statuses *s, clf_error **error) {
    const clf_workload *workload = s->contest->workload;
    double began = clf_now();
    s->seconds = clf_workload_time(workload, s->holder, 1, error);
    double once = fmax(clf_now() - began, 1e-5);
    s->runs = (unsigned)ceil(HEAT_SECONDS / once);
    s->heat_seconds = 2 * s->runs * once;
    if (s->runs > 1 && s->seconds > 0)
        s->seconds = clf_workload_time(workload, s->holder, s->runs, error);
    return s->seconds > 0;
}

/* What one device can't do leaves the others to be tuned. */
static void give_up(const clf_contest *contest, clf_error *error) {
    clf_code code = clf_error_code(error);
    char why[512];
    snprintf(why, sizeof why, "%s%s",
             code == CLF_ERROR_CHECK ? "its output differs from run to run: " : "",
             clf_error_message(error));
    if (code == CLF_ERROR_CHECK || code == CLF_ERROR_UNSUPPORTED || code == CLF_ERROR_BUILD)
        clf_session_skip(contest->session, contest->subject, why);
    else
        clf_error_share(&contest->session->error, error);
}

static void compete(statuses *s, unsigned parts) {
    s->best = clf_task_retain(s->holder);
    bool is_complete = search(s, clf_session_part(s->session, parts));
    if (!s->session->error)
        conclude(s, is_complete);
    clf_task_release(s->best);
}

void clf_contest_hold(const clf_contest *contest, unsigned parts) {
    clf_session *session = contest->session;
    if (!clf_session_has_time(session)) {
        clf_session_skip_for_time(session, contest->subject);
        return;
    }
    statuses s = {.contest = contest, .session = session};
    clf_error *error = NULL;
    tell(&s, &contest->holder, (clf_tune_event){.kind = CLF_TUNE_TRYING});
    if (!session->error && run_default(&s, &error)) {
        install_holder(&s);
        if (time_holder(&s, &error))
            compete(&s, parts);
    }
    if (error)
        give_up(contest, error);
    if (s.holder)
        clf_task_release(s.holder);
    clf_error_release(error);
}
