/* The public tuner: its list of items, and the loop that tunes each item on each device. */
#include "base/clock.h"
#include "base/text.h"
#include "ops/filter/steps.h"
#include "runtime/data/array.h"
#include "runtime/tuning/tuning.h"
#include "runtime/tuning/tuning_file.h"
#include "tune/launch.h"
#include "tune/samples.h"

#include <math.h>
#include <stdlib.h>

#define USUAL_BUDGET 60

/* The assumed time of a build, until one has been measured. */
#define USUAL_BUILD_SECONDS 0.4

#define REFUSE(tuner, ...) CLF_FAIL(&(tuner)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

/* One thing to tune. Exactly one of `sample`, `chain` and `launch` is set. */
typedef struct item {
    struct item *next;
    const clf_sample *sample;
    clf_chain *chain;
    clf_array src, dst; /* The types and shapes of the chain's arrays, with no storage. */
    clf_kernel_launch *launch;
    clf_macros *macros;
} item;

struct clf_tuner {
    clf_fleet *fleet; /* It holds a reference. */
    double budget, tolerance;
    clf_tune_callback *callback;
    void *user;
    item *items, **end;
    item *last_launch;
    unsigned count;
    clf_error *error;
};

clf_tuner *clf_tuner_new(clf_fleet *fleet, clf_error **error) {
    if (!clf_given(fleet, "fleet", error))
        return NULL;
    clf_tuner *tuner = malloc(sizeof *tuner);
    if (clf_allocated(tuner, error))
        *tuner = (clf_tuner){clf_fleet_retain(fleet), USUAL_BUDGET, .end = &tuner->items};
    return tuner;
}

void clf_tuner_budget(clf_tuner *tuner, double seconds) {
    if (tuner && !(seconds > 0 && isfinite(seconds)))
        REFUSE(tuner, "the budget must be a number of seconds above 0, not %g", seconds);
    else if (tuner)
        tuner->budget = seconds;
}

void clf_tuner_tolerance(clf_tuner *tuner, double tolerance) {
    if (tuner && !(tolerance >= 0 && tolerance < 1))
        REFUSE(tuner, "the tolerance must be from 0 to less than 1, not %g", tolerance);
    else if (tuner)
        tuner->tolerance = tolerance;
}

void clf_tuner_on_event(clf_tuner *tuner, clf_tune_callback *callback, void *user) {
    if (!tuner)
        return;
    tuner->callback = callback;
    tuner->user = user;
}

/* Returns NULL if the tuner has an error. */
static item *add(clf_tuner *tuner) {
    item *added = tuner->error ? NULL : calloc(1, sizeof *added);
    if (!clf_allocated(added, &tuner->error))
        return NULL;
    *tuner->end = added;
    tuner->end = &added->next;
    tuner->count++;
    return added;
}

static void refuse_operation(clf_tuner *tuner, const char *name) {
    clf_text text;
    if (clf_text_open(&text, &tuner->error))
        clf_samples_name_operations(text.file);
    char *names = clf_text_close(&text, true, &tuner->error);
    if (names)
        REFUSE(tuner, "'%s' is not an operation that can be tuned. Those are %s", name, names);
    free(names);
}

void clf_tuner_add_operation(clf_tuner *tuner, const char *name) {
    bool is_known = false;
    for (unsigned i = 0; tuner && clf_sample_at(i); i++) {
        const clf_sample *sample = clf_sample_at(i);
        if (name && strcmp(name, clf_sample_operation(sample)) != 0)
            continue;
        is_known = true;
        item *own = tuner->items;
        while (own && own->sample != sample)
            own = own->next;
        if (!own && (own = add(tuner)))
            own->sample = sample;
    }
    if (tuner && !is_known)
        refuse_operation(tuner, name);
}

void clf_tuner_add_chain(clf_tuner *tuner, const clf_chain *chain, const clf_array *src,
                         const clf_array *dst) {
    if (!tuner)
        return;
    clf_launch_release(clf_chain_launch(chain, src, (clf_array *)dst, &tuner->error));
    if (!tuner->error && !clf_range_size(src->bytes))
        REFUSE(tuner, "the image is empty, so there is nothing to time");
    item *added = add(tuner);
    if (!added)
        return;
    *added = (item){.chain = clf_chain_copy(chain, &tuner->error), .src = *src, .dst = *dst};
    added->src.storage = added->dst.storage = NULL;
}

static bool check_launch(clf_tuner *tuner, const clf_launch *launch) {
    clf_task *task = clf_launch_task(launch, &tuner->error);
    if (!task)
        return false;
    const clf_kernel_launch *own = clf_as_kernel_launch(launch);
    if (launch->fleet != tuner->fleet)
        REFUSE(tuner, "the launch belongs to a different fleet");
    else if (!own)
        REFUSE(tuner, "a built-in operation is added by its name, or as a chain");
    else if (!task->steps)
        REFUSE(tuner, "the range is empty, so there is nothing to time");
    else if (own->kernel->program.incomplete)
        CLF_FAIL(&tuner->error, CLF_ERROR_UNSUPPORTED,
                 "`%s` can't be tuned: a macro names a file that it includes, so a change to its "
                 "source would go unseen",
                 own->kernel->signature->name);
    clf_task_release(task);
    return !tuner->error;
}

void clf_tuner_add_launch(clf_tuner *tuner, const clf_launch *launch) {
    item *added = tuner && check_launch(tuner, launch) ? add(tuner) : NULL;
    if (!added)
        return;
    added->launch = clf_kernel_launch_copy(clf_as_kernel_launch(launch), &tuner->error);
    added->macros = json_object();
    clf_allocated(added->macros, &tuner->error);
    tuner->last_launch = added;
}

void clf_tuner_try(clf_tuner *tuner, const char *macro, const char *value) {
    if (!tuner || tuner->error)
        return;
    const item *own = tuner->last_launch;
    if (own)
        clf_macros_add(own->macros, own->launch->kernel, macro, value, &tuner->error);
    else
        REFUSE(tuner, "a launch must be added before the values to try for its macros");
}

static void tune_item(const clf_tuner *tuner, clf_tuning_run *run, const item *own) {
    if (own->sample)
        clf_tune_sample(run, own->sample);
    else if (!clf_tuning_run_has_time(run))
        clf_tuning_run_skip_for_time(run, own->chain ? "the chain"
                                                     : own->launch->kernel->signature->name);
    else if (own->chain)
        clf_tune_chain(run, own->chain, &own->src, &own->dst);
    else
        clf_tune_launch(run, own->launch, own->macros, tuner->tolerance);
}

static bool is_tuned(const clf_fleet *fleet, unsigned device) {
    return fleet->devices[device].selected && clf_tuning_first_alike(fleet, device) == device;
}

static void tune_all(const clf_tuner *tuner, clf_tuning_run *run) {
    clf_fleet *fleet = tuner->fleet;
    unsigned total = 0, started = 0;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        run->build_seconds[i] = USUAL_BUILD_SECONDS;
        if (is_tuned(fleet, i) && clf_tuning_is_writable(&fleet->devices[i], &run->error))
            total += tuner->count;
    }
    for (const item *own = tuner->items; own; own = own->next) {
        for (unsigned i = 0; i < fleet->device_count && !run->error; i++) {
            if (!is_tuned(fleet, i))
                continue;
            run->device = &fleet->devices[i];
            run->done = (double)started / total;
            clf_tuning_run_start_item(run, total - started++);
            tune_item(tuner, run, own);
        }
    }
}

bool clf_tuner_run(clf_tuner *tuner, clf_error **error) {
    if (!clf_given(tuner, "tuner", error))
        return false;
    clf_tuning_run run = {tuner->fleet, .callback = tuner->callback, .user = tuner->user,
                          .began = clf_now()};
    run.deadline = run.began + tuner->budget;
    if (tuner->error)
        clf_error_share(&run.error, tuner->error);
    else if (!tuner->count)
        CLF_FAIL(&run.error, CLF_ERROR_ARGUMENT, "nothing has been added to the tuner");
    else
        tune_all(tuner, &run);
    if (!run.error)
        return true;
    clf_error_share(error, run.error);
    clf_error_release(run.error);
    return false;
}

void clf_tuner_release(clf_tuner *tuner) {
    if (!tuner)
        return;
    for (item *own = tuner->items, *next; own; own = next) {
        next = own->next;
        clf_chain_release(own->chain);
        clf_launch_release(own->launch ? &own->launch->launch : NULL);
        json_decref(own->macros);
        free(own);
    }
    clf_error_release(tuner->error);
    clf_fleet_release(tuner->fleet);
    free(tuner);
}
