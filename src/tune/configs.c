/* A task's tuning configs, as subjects of a search. */
#include "base/error.h"
#include "tune/search.h"

typedef struct {
    clf_subject subject;
    const clf_config *config; /* Belongs to a task that is only inspected, never run. */
    unsigned place;           /* The config's index in that task's list. */
} config_subject;

static bool fits(const clf_subject *subject, const clf_choice *choice) {
    const clf_config *config = ((const config_subject *)subject)->config;
    return config->tunable->fits(config->op, &subject->run->device->traits, choice);
}

static clf_task *make_task(const clf_subject *subject, const clf_choice *choice,
                           clf_error **error) {
    const clf_tuning_run *run = subject->run;
    clf_task *task = subject->workload->make_task(subject->workload, error);
    if (!task)
        return NULL;
    clf_config *config = task->configs;
    for (unsigned i = 0; i < ((const config_subject *)subject)->place; i++)
        config = config->next;
    /* A device records its built programs by family, so each choice needs a family of its own. */
    task->family = clf_hash(task->family, choice, sizeof *choice);
    if (clf_config_set(config, run->fleet, run->device->index, choice))
        return task;
    clf_allocated(NULL, error);
    clf_task_release(task);
    return NULL;
}

static void describe(const clf_subject *subject, const clf_choice *choice, FILE *out) {
    for (unsigned k = 0, count = 0; k < CLF_MAX_KNOBS; k++)
        if (subject->knobs.list[k].name)
            fprintf(out, "%s%s=%u", count++ ? " " : "", subject->knobs.list[k].name,
                    choice->values[k]);
}

static clf_entry *make_entry(const clf_subject *subject, const clf_choice *choice, double gain) {
    return clf_entry_of_choice(subject->name, ((const config_subject *)subject)->config->work, gain,
                               &subject->knobs, choice);
}

static bool has_knobs(const clf_config *config, const clf_traits *device) {
    clf_knobs knobs = {0};
    config->tunable->list(config->op, device, &knobs);
    return clf_knobs_exist(&knobs);
}

bool clf_tune_configs(clf_tuning_run *run, clf_workload *workload) {
    const clf_traits *device = &run->device->traits;
    clf_task *task = workload->make_task(workload, &run->error);
    if (!task)
        return true;
    unsigned count = 0, place = 0;
    for (const clf_config *config = task->configs; config; config = config->next)
        count += has_knobs(config, device);
    unsigned left = count;
    for (const clf_config *config = task->configs; config && !run->error; config = config->next) {
        config_subject own = {{run, workload, .fits = fits, .make_task = make_task,
                               .describe = describe, .make_entry = make_entry},
                              config,
                              place++};
        config->tunable->list(config->op, device, &own.subject.knobs);
        if (!clf_knobs_exist(&own.subject.knobs))
            continue;
        config->tunable->name(config->op, device, own.subject.name);
        const clf_choice *stored = clf_config_choice(config, device);
        own.subject.incumbent = stored ? *stored : own.subject.knobs.usual;
        clf_search_subject(&own.subject, left--);
    }
    clf_task_release(task);
    return count > 0;
}
