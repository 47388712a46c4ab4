/* How an operation takes part in tuning.
 *
 * It has a static clf_tunable, and a clf_config in its task, which it hands to clf_task_add_config.
 * Sealing the task sets the config from what is stored for each device, and it then never
 * changes. The task's functions ask clf_config_choice, and use their defaults if that is NULL. To
 * be searched by `clfleet tune`, a built-in operation also needs a row in tune/samples.c. */
#ifndef CLF_RUNTIME_TUNING_CONFIG_H
#define CLF_RUNTIME_TUNING_CONFIG_H

#include "plan/knobs.h"
#include "plan/traits.h"

#include <clfleet/fleet.h>

#define CLF_SUBJECT_BYTES 192

/* These are pure. They are given the config's `op`, and must not ask the config. */
typedef struct {
    /* Writes the subject, such as "matmul f32". A stored choice serves every job of that subject
     * and of about that work, so it must tell apart those that would want different choices. */
    void (*name)(const void *op, const clf_traits *device, char subject[CLF_SUBJECT_BYTES]);

    /* Fills in knobs that start as zeros. It leaves them so where there is nothing to tune. */
    void (*list)(const void *op, const clf_traits *device, clf_knobs *knobs);

    /* Whether a choice of listed or usual values is safe there. Nothing else vouches for a file. */
    bool (*fits)(const void *op, const clf_traits *device, const clf_choice *choice);

    /* A choice serves jobs from half to twice the work that it was tuned on. If that was at least
     * this much, and this is not 0, it serves all larger jobs too. A card needs both. */
    double ample_work, ample_on_card;
} clf_tunable;

typedef struct clf_config {
    const clf_tunable *tunable;
    const void *op;
    double work; /* In any unit, which never changes from release to release. */

    /* These start as NULL. */
    struct clf_config *next;
    struct clf_config_position {
        bool is_set;
        clf_choice choice;
    } * positions; /* One for each device, unless none is set. */
} clf_config;

static inline const clf_choice *clf_config_choice(const clf_config *config,
                                                  const clf_traits *device) {
    const struct clf_config_position *own =
        config->positions ? &config->positions[device->index] : NULL;
    return own && own->is_set ? &own->choice : NULL;
}

/* Sets it from the fleet's tuning. Returns a hash of its choices, or 0 if it has none. */
uint64_t clf_config_load(clf_config *config, clf_fleet *fleet);

/* Only for a task that has never been submitted. Returns false if memory runs out. */
bool clf_config_set(clf_config *config, const clf_fleet *fleet, unsigned device,
                    const clf_choice *choice);

void clf_config_clear(clf_config *config);

#endif
