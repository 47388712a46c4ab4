/* Tuning finds the fastest way to run an operation on each device, and stores it under
 * $XDG_CACHE_HOME/clfleet/tuning, where later launches find it by themselves.
 *
 * A variant whose output differs is rejected, and one is stored only if it then wins a race against
 * what was in use. Tuning works on copies, so it changes no array and calls no writer.
 *
 * A setter's first error sticks to the tuner, and comes from clf_tuner_run. A tuner is not
 * thread-safe. */
#ifndef CLFLEET_TUNE_H
#define CLFLEET_TUNE_H

#include <clfleet/chain.h>
#include <clfleet/launch.h>

typedef enum {
    CLF_TUNING_ALL = 0,     /* What was stored on this machine, or else what the library ships. */
    CLF_TUNING_SHIPPED = 1, /* As if nothing had been stored. */
    CLF_TUNING_OFF = 2,     /* Only what follows from a device's limits. */
} clf_tuning_use;

/* Sets what launches that are made from now on use. The default comes from CLFLEET_TUNING, which is
 * "all" if it is unset, "shipped" or "off". */
CLF_API void clf_fleet_use_tuning(clf_fleet *fleet, clf_tuning_use use);

typedef struct clf_tuner clf_tuner;

CLF_API clf_tuner *clf_tuner_new(clf_fleet *fleet, clf_error **error);

/* Sets the time for the whole run, builds included. The default is 60. No step begins that is not
 * expected to end in time, but a driver can't be stopped within a build or a kernel. */
CLF_API void clf_tuner_budget(clf_tuner *tuner, double seconds);

/* The name of a built-in operation that can be tuned, such as "gaussian", or NULL past the last. */
CLF_API const char *clf_tuner_operation_name(unsigned index);

/* Adds common types and windows of that operation, or of all if `name` is NULL. */
CLF_API void clf_tuner_add_operation(clf_tuner *tuner, const char *name);

/* Adds the steps of a chain, as clf_chain_launch would run them. Only the arrays' types and shapes
 * are used, and the chain is copied. */
CLF_API void clf_tuner_add_chain(clf_tuner *tuner, const clf_chain *chain, const clf_array *src,
                                 const clf_array *dst);

/* Later releases may add kinds. Each subject ends, on each device, in one of the last three. */
typedef enum {
    CLF_TUNE_TRYING = 0,   /* A variant is about to be built and run. */
    CLF_TUNE_REJECTED = 1, /* It failed, or its output was wrong. */
    CLF_TUNE_STORED = 2,   /* One was faster, and is used from now on. */
    CLF_TUNE_KEPT = 3,     /* None was clearly faster than the one in use. */
    CLF_TUNE_SKIPPED = 4,  /* There was no time, or nothing to tune. */
} clf_tune_kind;

/* An event and its strings last only for the call that gives it. */
typedef struct clf_tune_event clf_tune_event;

CLF_API clf_tune_kind clf_tune_event_kind(const clf_tune_event *event);
CLF_API unsigned clf_tune_event_device(const clf_tune_event *event);

/* Each is one line, or "": what is being tuned, the variant's settings, and what else there is to
 * say, such as why it was rejected. */
CLF_API const char *clf_tune_event_subject(const clf_tune_event *event);
CLF_API const char *clf_tune_event_variant(const clf_tune_event *event);
CLF_API const char *clf_tune_event_note(const clf_tune_event *event);

/* Later releases may add measures. */
typedef enum {
    CLF_TUNE_PROGRESS = 0,       /* Of the whole run, from 0 to 1. */
    CLF_TUNE_SECONDS_BEFORE = 1, /* Of one job, with its data on the device. */
    CLF_TUNE_SECONDS_AFTER = 2,
    CLF_TUNE_VARIANTS = 3, /* Tried so far for this subject, besides the one in use. */
} clf_tune_measure;

/* One that is unknown, or not yet known, gives 0. */
CLF_API double clf_tune_event_measure(const clf_tune_event *event, clf_tune_measure measure);

/* Called on the thread that runs the tuner. If it returns false, the run fails with
 * CLF_ERROR_CANCELLED, and what has been stored stays. */
typedef bool clf_tune_listener(void *user, const clf_tune_event *event);

CLF_API void clf_tuner_on_event(clf_tuner *tuner, clf_tune_listener *listener, void *user);

/* Tunes all that was added, on each selected device in turn, or on the first of several that are
 * alike. The fleet should have no job running. */
CLF_API bool clf_tuner_run(clf_tuner *tuner, clf_error **error);

CLF_API void clf_tuner_release(clf_tuner *tuner);

#endif
