/* A tuner: what it has been asked for, and giving each part its turn on each device. */
#include "base/clock.h"
#include "base/error.h"
#include "ops/filter/steps.h"
#include "runtime/array.h"
#include "runtime/tuning.h"
#include "runtime/tuning_file.h"
#include "tune/samples.h"

#include <math.h>
#include <stdlib.h>

#define USUAL_BUDGET 60

/* Until one is timed. */
#define USUAL_BUILD_SECONDS 0.4

#define REFUSE(tuner, ...) CLF_FAIL(&(tuner)->error, CLF_ERROR_ARGUMENT, __VA_ARGS__)

/* It is one of these three. */
typedef struct item {
    struct item *next;
    const clf_sample *sample;
    clf_chain *chain;
    clf_array src, dst; /* The chain's, with no storage. */
} item;

struct clf_tuner {
    clf_fleet *fleet; /* It holds a reference. */
    double budget;
    clf_tune_listener *listener;
    void *user;
    item *items, **end;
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
    if (tuner && !(seconds > 0))
        REFUSE(tuner, "the budget must be more than 0 seconds, not %g", seconds);
    else if (tuner)
        tuner->budget = seconds;
}

void clf_tuner_on_event(clf_tuner *tuner, clf_tune_listener *listener, void *user) {
    if (!tuner)
        return;
    tuner->listener = listener;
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
    char names[256] = "";
    for (size_t i = 0, used = 0; clf_tuner_operation_name((unsigned)i); i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 clf_tuner_operation_name((unsigned)i));
    REFUSE(tuner, "'%s' is not an operation that can be tuned. Those are %s", name, names);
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
    item *added = add(tuner);
    if (!added)
        return;
    *added = (item){.chain = clf_chain_copy(chain, &tuner->error), .src = *src, .dst = *dst};
    added->src.storage = added->dst.storage = NULL;
}

static void take_turn(clf_session *session, const item *own, bool has_time) {
    if (own->sample)
        clf_tune_sample(session, own->sample, has_time);
    else if (!has_time)
        clf_session_skip(session, "the chain", CLF_NO_TIME);
    else
        clf_tune_chain(session, own->chain, &own->src, &own->dst);
}

static bool is_tuned(const clf_fleet *fleet, unsigned device) {
    return fleet->devices[device].selected && clf_tuning_twin(fleet, device) == device;
}

static void take_turns(const clf_tuner *tuner, clf_session *session) {
    clf_fleet *fleet = tuner->fleet;
    unsigned turns = 0, taken = 0;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        session->build_seconds[i] = USUAL_BUILD_SECONDS;
        if (is_tuned(fleet, i) && clf_tuning_is_writable(&fleet->devices[i], &session->error))
            turns += tuner->count;
    }
    for (const item *own = tuner->items; own; own = own->next) {
        for (unsigned i = 0; i < fleet->device_count && !session->error; i++) {
            if (!is_tuned(fleet, i))
                continue;
            session->device = &fleet->devices[i];
            session->done = (double)taken / turns;
            clf_session_turn(session, turns - taken++);
            take_turn(session, own, clf_session_has_time(session));
        }
    }
}

bool clf_tuner_run(clf_tuner *tuner, clf_error **error) {
    if (!clf_given(tuner, "tuner", error))
        return false;
    clf_session session = {tuner->fleet, .listener = tuner->listener, .user = tuner->user,
                           .began = clf_now()};
    session.deadline = session.began + tuner->budget;
    if (tuner->error)
        clf_error_share(&session.error, tuner->error);
    else if (!tuner->count)
        CLF_FAIL(&session.error, CLF_ERROR_ARGUMENT, "nothing has been added to the tuner");
    else
        take_turns(tuner, &session);
    if (!session.error)
        return true;
    clf_error_share(error, session.error);
    clf_error_release(session.error);
    return false;
}

void clf_tuner_release(clf_tuner *tuner) {
    if (!tuner)
        return;
    for (item *own = tuner->items, *next; own; own = next) {
        next = own->next;
        clf_chain_release(own->chain);
        free(own);
    }
    clf_error_release(tuner->error);
    clf_fleet_release(tuner->fleet);
    free(tuner);
}
