/* The contests for a task's tuning configs. */
#include "base/error.h"
#include "tune/contest.h"

typedef struct {
    clf_contest contest;
    const clf_config *config; /* In a task that is never run. */
    unsigned place;           /* In its list. */
} config_contest;

static bool fits(const clf_contest *contest, const clf_choice *choice) {
    const clf_config *config = ((const config_contest *)contest)->config;
    return config->tunable->fits(config->op, &contest->session->device->traits, choice);
}

static clf_task *make_task(const clf_contest *contest, const clf_choice *choice,
                           clf_error **error) {
    const clf_session *session = contest->session;
    clf_task *task = contest->workload->make_task(contest->workload, error);
    if (!task)
        return NULL;
    clf_config *config = task->configs;
    for (unsigned i = 0; i < ((const config_contest *)contest)->place; i++)
        config = config->next;
    /* A device keeps track of which families it has built. */
    task->family = clf_hash(task->family, choice, sizeof *choice);
    if (clf_config_set(config, session->fleet, session->device->index, choice))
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
    return clf_entry_of_choice(contest->subject, ((const config_contest *)contest)->config->work,
                               gain, &contest->knobs, choice);
}

static bool has_knobs(const clf_config *config, const clf_traits *device) {
    clf_knobs knobs = {0};
    config->tunable->list(config->op, device, &knobs);
    return clf_knobs_exist(&knobs);
}

bool clf_tune_configs(clf_session *session, clf_workload *workload) {
    const clf_traits *device = &session->device->traits;
    clf_task *task = workload->make_task(workload, &session->error);
    if (!task)
        return true;
    unsigned count = 0, place = 0;
    for (const clf_config *config = task->configs; config; config = config->next)
        count += has_knobs(config, device);
    unsigned left = count;
    for (const clf_config *config = task->configs; config && !session->error;
         config = config->next) {
        config_contest own = {{session, workload, .fits = fits, .make_task = make_task,
                               .describe = describe, .make_entry = make_entry},
                              config,
                              place++};
        config->tunable->list(config->op, device, &own.contest.knobs);
        if (!clf_knobs_exist(&own.contest.knobs))
            continue;
        config->tunable->name(config->op, device, own.contest.subject);
        const clf_choice *stored = clf_config_choice(config, device);
        own.contest.holder = stored ? *stored : own.contest.knobs.usual;
        clf_contest_hold(&own.contest, left--);
    }
    clf_task_release(task);
    return count > 0;
}
