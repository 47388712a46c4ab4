#include "tune/launch.h"

#include "base/error.h"
#include "kernel/check/check.h"
#include "kernel/fetch.h"
#include "kernel/specialization.h"
#include "tune/search.h"

#include <stdlib.h>

typedef struct {
    clf_subject subject;
    clf_kernel_launch *launch; /* A copy of the user's, on the workload's arrays. */
    clf_macros *macros;
    double work;
} macro_subject;

/* Gives an argument a resident copy of the user's array. If the kernel both reads and writes it,
 * the workload keeps its initial contents, and restores them before each job. */
static void replace_array(clf_kernel_launch *launch, unsigned index, clf_workload *workload,
                          clf_error **error) {
    const clf_setting *setting = &launch->settings[index];
    char position[12];
    snprintf(position, sizeof position, "%u", index);
    clf_array *own = NULL;
    void *data = NULL;
    if (setting->out.storage) {
        const char *name = launch->kernel->signature->parameters[index].name;
        own = clf_workload_add_output(workload, name, &setting->out, error);
        clf_launch_out(&launch->launch, position, own);
        if (own && setting->in.storage)
            data = clf_workload_add_initial(workload, error);
    } else if (setting->in.storage) {
        own = clf_workload_add_input(workload, &setting->in, error);
        data = own ? clf_array_write(own, error) : NULL;
    }
    clf_range all = {0, clf_range_size(setting->in.bytes)};
    if (data && clf_fetch_input(&setting->in, all, data, error))
        clf_launch_in(&launch->launch, position, own);
}

static clf_task *stored_task(const clf_workload *workload, clf_error **error) {
    return clf_kernel_task_new(workload->source, error);
}

static clf_task *make_task(const clf_subject *subject, const clf_choice *choice,
                           clf_error **error) {
    const macro_subject *own = (const macro_subject *)subject;
    clf_kernel_launch *launch = own->launch;
    clf_defines *defines = clf_macros_define(own->macros, choice, error);
    if (defines)
        launch->specialization = json_object_size(defines)
                                     ? clf_kernel_specialize(launch->kernel, defines, error)
                                     : launch->kernel;
    clf_task *task = launch->specialization ? clf_kernel_task_new(&launch->launch, error) : NULL;
    launch->specialization = NULL;
    json_decref(defines);
    return task;
}

/* A macro's value can give the right output in a job of one tile, and yet make the kernel reach
 * outside its declared halo. Only the check of declarations finds that. */
static bool check_winner(const clf_subject *subject, const clf_choice *choice, clf_error **error) {
    clf_task *task = make_task(subject, choice, error);
    if (!task)
        return false;
    bool ok = clf_workload_rewind(subject->workload, error) &&
              clf_kernel_task_check((clf_kernel_task *)task, error);
    clf_task_release(task);
    return ok;
}

static void describe(const clf_subject *subject, const clf_choice *choice, FILE *out) {
    const clf_macros *macros = ((const macro_subject *)subject)->macros;
    unsigned count = 0;
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
        const char *macro = subject->knobs.list[k].name;
        if (choice->values[k])
            fprintf(out, "%s-D %s=%s", count++ ? " " : "", macro,
                    json_string_value(
                        json_array_get(json_object_get(macros, macro), choice->values[k] - 1)));
    }
    if (!count)
        fputs("as written", out);
}

static clf_entry *make_entry(const clf_subject *subject, const clf_choice *choice, double gain) {
    const macro_subject *own = (const macro_subject *)subject;
    clf_defines *defines = clf_macros_define(own->macros, choice, NULL);
    clf_entry *entry =
        defines ? clf_entry_of_defines(subject->name, own->work, gain, defines) : NULL;
    json_decref(defines);
    return entry;
}

static void tune_macros(clf_tuning_run *run, clf_workload *workload, clf_kernel_launch *launch,
                        const clf_macros *macros) {
    clf_task *task = stored_task(workload, &run->error);
    if (!task)
        return;
    macro_subject own = {{run, workload, .make_task = make_task, .check_winner = check_winner,
                          .describe = describe, .make_entry = make_entry},
                         launch,
                         json_deep_copy(macros),
                         task->work};
    const clf_kernel *in_use = clf_kernel_on((clf_kernel_task *)task, &run->device->traits);
    if (clf_allocated(own.macros, &run->error) &&
        clf_macros_include(own.macros, in_use->defines, &own.subject.incumbent, &run->error)) {
        clf_macros_list(own.macros, &own.subject.knobs);
        clf_macros_subject(launch, own.subject.name);
        clf_search_subject(&own.subject, task->configs ? 2 : 1);
    }
    json_decref(own.macros);
    clf_task_release(task);
}

void clf_tune_launch(clf_tuning_run *run, const clf_kernel_launch *launch, const clf_macros *macros,
                     double tolerance) {
    clf_kernel_launch *own = clf_kernel_launch_copy(launch, &run->error);
    if (!own)
        return;
    clf_workload workload = {run->device, run->fleet, stored_task, .source = own,
                             .tolerance = tolerance};
    const clf_signature *signature = launch->kernel->signature;
    for (unsigned i = 0; i < signature->count && !run->error; i++)
        replace_array(own, i, &workload, &run->error);
    bool has_macros = json_object_size(macros) > 0;
    if (has_macros && !run->error)
        tune_macros(run, &workload, own, macros);
    if (!run->error && !clf_tune_configs(run, &workload) && !has_macros)
        clf_tuning_run_skip(run, signature->name,
                            "its local size is given or may bear on its result, and no macro has "
                            "values to try");
    clf_launch_release(&own->launch);
    clf_workload_clear(&workload);
}
