/* The contests for a task's dials. */
#include "base/error.h"
#include "tune/contest.h"

typedef struct {
    clf_contest contest;
    const clf_dial *dial; /* In a task that is never run. */
    unsigned place;       /* In its list. */
} dial_contest;

static bool fits(const clf_contest *contest, const clf_choice *choice) {
    const clf_dial *dial = ((const dial_contest *)contest)->dial;
    return dial->tunable->fits(dial->op, &contest->session->device->traits, choice);
}

static clf_task *make_task(const clf_contest *contest, const clf_choice *choice,
                           clf_error **error) {
    const clf_session *session = contest->session;
    clf_task *task = contest->workload->make_task(contest->workload, error);
    if (!task)
        return NULL;
    clf_dial *dial = task->dials;
    for (unsigned i = 0; i < ((const dial_contest *)contest)->place; i++)
        dial = dial->next;
    /* A device keeps track of which families it has built. */
    task->family = clf_hash(task->family, choice, sizeof *choice);
    if (clf_dial_set(dial, session->fleet, session->device->index, choice))
        return task;
    clf_allocated(NULL, error);
    clf_task_release(task);
    return NULL;
}

static void describe(const clf_contest *contest, const clf_choice *choice, FILE *out) {
    for (unsigned k = 0, count = 0; k < CLF_MAX_KNOBS; k++)
        if (contest->knobs.list[k].name)
            fprintf(out, "%s%s=%u", count++ ? " " : "", contest->knobs.list[k].name,
                    choice->values[k]);
}

static clf_entry *make_entry(const clf_contest *contest, const clf_choice *choice, double gain) {
    return clf_entry_of_choice(contest->subject, ((const dial_contest *)contest)->dial->work, gain,
                               &contest->knobs, choice);
}

static bool has_knobs(const clf_dial *dial, const clf_traits *device) {
    clf_knobs knobs = {0};
    dial->tunable->list(dial->op, device, &knobs);
    return clf_knobs_exist(&knobs);
}

bool clf_tune_dials(clf_session *session, clf_workload *workload) {
    const clf_traits *device = &session->device->traits;
    clf_task *task = workload->make_task(workload, &session->error);
    if (!task)
        return true;
    unsigned count = 0, place = 0;
    for (const clf_dial *dial = task->dials; dial; dial = dial->next)
        count += has_knobs(dial, device);
    unsigned left = count;
    for (const clf_dial *dial = task->dials; dial && !session->error; dial = dial->next) {
        dial_contest own = {{session, workload, .fits = fits, .make_task = make_task,
                             .describe = describe, .make_entry = make_entry},
                            dial,
                            place++};
        dial->tunable->list(dial->op, device, &own.contest.knobs);
        if (!clf_knobs_exist(&own.contest.knobs))
            continue;
        dial->tunable->name(dial->op, device, own.contest.subject);
        const clf_choice *stored = clf_dial_choice(dial, device);
        own.contest.holder = stored ? *stored : own.contest.knobs.usual;
        clf_contest_hold(&own.contest, left--);
    }
    clf_task_release(task);
    return count > 0;
}
