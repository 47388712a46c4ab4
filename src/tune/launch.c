#include "tune/launch.h"

#include "base/error.h"
#include "kernel/check/check.h"
#include "kernel/fetch.h"
#include "kernel/forms.h"
#include "tune/contest.h"

#include <stdlib.h>

typedef struct {
    clf_contest contest;
    clf_kernel_launch *launch; /* On the workload's arrays. */
    clf_macros *macros;
    double work;
} macro_contest;

/* An array that the kernel changes is changed in place, and put back before each run. */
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
            data = clf_workload_add_start(workload, error);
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

static clf_task *make_task(const clf_contest *contest, const clf_choice *choice,
                           clf_error **error) {
    const macro_contest *own = (const macro_contest *)contest;
    clf_kernel_launch *launch = own->launch;
    clf_defines *defines = clf_macros_define(own->macros, choice, error);
    if (defines)
        launch->form = json_object_size(defines) ? clf_kernel_form(launch->kernel, defines, error)
                                                 : launch->kernel;
    clf_task *task = launch->form ? clf_kernel_task_new(&launch->launch, error) : NULL;
    launch->form = NULL;
    json_decref(defines);
    return task;
}

/* A value can leave the result as it is in one tile, and yet reach past what is declared. */
static bool vet(const clf_contest *contest, const clf_choice *choice, clf_error **error) {
    clf_task *task = make_task(contest, choice, error);
    if (!task)
        return false;
    bool ok = clf_workload_rewind(contest->workload, error) &&
              clf_kernel_task_check((clf_kernel_task *)task, error);
    clf_task_release(task);
    return ok;
}

static void describe(const clf_contest *contest, const clf_choice *choice, FILE *out) {
    const clf_macros *macros = ((const macro_contest *)contest)->macros;
    unsigned count = 0;
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++) {
        const char *macro = contest->knobs.list[k].name;
        if (choice->values[k])
            fprintf(out, "%s-D %s=%s", count++ ? " " : "", macro,
                    json_string_value(
                        json_array_get(json_object_get(macros, macro), choice->values[k] - 1)));
    }
    if (!count)
        fputs("as written", out);
}

static clf_entry *make_entry(const clf_contest *contest, const clf_choice *choice, double gain) {
    const macro_contest *own = (const macro_contest *)contest;
    clf_defines *defines = clf_macros_define(own->macros, choice, NULL);
    clf_entry *entry =
        defines ? clf_entry_of_defines(contest->subject, own->work, gain, defines) : NULL;
    json_decref(defines);
    return entry;
}

static void tune_macros(clf_session *session, clf_workload *workload, clf_kernel_launch *launch,
                        const clf_macros *macros) {
    clf_task *task = stored_task(workload, &session->error);
    if (!task)
        return;
    macro_contest own = {{session, workload, .make_task = make_task, .vet = vet,
                          .describe = describe, .make_entry = make_entry},
                         launch,
                         json_deep_copy(macros),
                         task->work};
    const clf_kernel *in_use = clf_form_on((clf_kernel_task *)task, &session->device->traits);
    if (clf_allocated(own.macros, &session->error) &&
        clf_macros_include(own.macros, in_use->defines, &own.contest.holder, &session->error)) {
        clf_macros_list(own.macros, &own.contest.knobs);
        clf_forms_subject(launch, own.contest.subject);
        clf_contest_hold(&own.contest, task->configs ? 2 : 1);
    }
    json_decref(own.macros);
    clf_task_release(task);
}

void clf_tune_launch(clf_session *session, const clf_kernel_launch *launch,
                     const clf_macros *macros, double tolerance) {
    clf_kernel_launch *own = clf_kernel_launch_copy(launch, &session->error);
    if (!own)
        return;
    clf_workload workload = {session->device, session->fleet, stored_task, .source = own,
                             .tolerance = tolerance};
    const clf_signature *signature = launch->kernel->signature;
    for (unsigned i = 0; i < signature->count && !session->error; i++)
        replace_array(own, i, &workload, &session->error);
    bool has_macros = json_object_size(macros) > 0;
    if (has_macros && !session->error)
        tune_macros(session, &workload, own, macros);
    if (!session->error && !clf_tune_configs(session, &workload) && !has_macros)
        clf_session_skip(session, signature->name,
                         "its local size is given or may bear on its result, and no macro has "
                         "values to try");
    clf_launch_release(&own->launch);
    clf_workload_clear(&workload);
}
