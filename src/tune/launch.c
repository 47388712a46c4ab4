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

/* Makes a resident copy of a buffer, and gives it to each parameter that points there. If the
 * kernel both reads and writes it, the workload keeps its initial contents, and restores them
 * before each job. */
static void replace_array(clf_kernel_launch *launch, const clf_declaration *declared,
                          unsigned index, clf_workload *workload, clf_error **error) {
    const clf_array_use *use = &declared->uses[index];
    const char *name = launch->kernel->signature->parameters[use->parameter].name;
    clf_array *own = use->written ? clf_workload_add_output(workload, name, &use->out, error)
                                  : clf_workload_add_input(workload, &use->in, error);
    void *data = !own || !use->in.storage ? NULL
                 : use->written           ? clf_workload_add_initial(workload, error)
                                          : clf_array_write(own, error);
    if (data)
        clf_fetch_input(&use->in, (clf_range){0, clf_range_size(use->in.bytes)}, data, error);
    for (unsigned i = 0; own && i < launch->kernel->signature->count; i++) {
        const clf_setting *setting = &launch->settings[i];
        if (declared->pointers[i].array != (int)index)
            continue;
        clf_array view = setting->out.storage ? setting->out : setting->in;
        size_t offset = declared->pointers[i].offset;
        view.storage = own->storage;
        view.bytes = (clf_range){offset, offset + clf_range_size(view.bytes)};
        view.is_spread = false;
        char position[12];
        snprintf(position, sizeof position, "%u", i);
        if (setting->out.storage)
            clf_launch_out(&launch->launch, position, &view);
        if (setting->in.storage)
            clf_launch_in(&launch->launch, position, &view);
    }
}

static void replace_arrays(const clf_kernel_launch *original, clf_kernel_launch *launch,
                           clf_workload *workload, clf_error **error) {
    clf_declaration *declared = calloc(1, sizeof *declared);
    if (!clf_allocated(declared, error))
        return;
    clf_declare(original, declared, error);
    for (unsigned i = 0; !*error && i < declared->use_count; i++)
        replace_array(launch, declared, i, workload, error);
    clf_declaration_clear(declared);
    free(declared);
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
 * outside a halo that is trusted. Only the check of declarations finds that. */
static bool check_winner(const clf_subject *subject, const clf_choice *choice, clf_error **error) {
    if (!((const macro_subject *)subject)->launch->trusts)
        return true;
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
    replace_arrays(launch, own, &workload, &run->error);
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
