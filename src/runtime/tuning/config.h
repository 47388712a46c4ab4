/* How an operation takes part in tuning.
 *
 * An operation has a static clf_tunable, and a clf_config in its task, which it hands to
 * clf_task_add_config. Sealing the task sets the config from what is stored for each device, and
 * the config then never changes. The task's functions ask clf_config_choice, and use their defaults
 * if that is NULL. To be searched by `clfleet tune`, a built-in operation also needs a row in
 * tune/samples.c. */
#ifndef CLF_RUNTIME_TUNING_CONFIG_H
#define CLF_RUNTIME_TUNING_CONFIG_H

#include "plan/knobs.h"
#include "plan/traits.h"

#include <clfleet/fleet.h>

#define CLF_SUBJECT_BYTES 192

/* These functions are pure. They are given the config's `op`, and must not call clf_config_choice.
 */
typedef struct {
    /* Writes the subject, such as "matmul f32". A stored choice serves every job of that subject
     * and of about that work, so the name must tell apart jobs that would want different choices.
     */
    void (*name)(const void *op, const clf_traits *device, char subject[CLF_SUBJECT_BYTES]);

    /* Fills in `knobs`, which starts zeroed and stays so if there is nothing to tune. */
    void (*list)(const void *op, const clf_traits *device, clf_knobs *knobs);

    /* Whether a choice of listed or default values is safe on the device. This is the only check
     * of safety that a choice from a file gets. */
    bool (*fits)(const void *op, const clf_traits *device, const clf_choice *choice);

    /* A choice serves jobs from half to twice the work that it was tuned on. If it was tuned on at
     * least `ample_work`, it serves all larger jobs too, unless that is 0. On a discrete GPU the
     * threshold is the larger of these two. */
    double ample_work, ample_on_card;
} clf_tunable;

typedef struct clf_config {
    const clf_tunable *tunable;
    const void *op;
    double work; /* The job's size. Files store it, so its unit must never change. */

    /* These start as NULL. */
    struct clf_config *next;
    struct clf_optional_choice {
        bool is_set;
        clf_choice choice;
    } * choices; /* One for each device, unless none is set. */
} clf_config;

static inline const clf_choice *clf_config_choice(const clf_config *config,
                                                  const clf_traits *device) {
    const struct clf_optional_choice *own =
        config->choices ? &config->choices[device->index] : NULL;
    return own && own->is_set ? &own->choice : NULL;
}

/* Sets the config from the fleet's tuning. Returns a hash of its choices, or 0 if it has none. */
uint64_t clf_config_load(clf_config *config, clf_fleet *fleet);

/* Only for a task that has never been submitted. Returns false if memory runs out. */
bool clf_config_set(clf_config *config, const clf_fleet *fleet, unsigned device,
                    const clf_choice *choice);

void clf_config_clear(clf_config *config);

#endif
