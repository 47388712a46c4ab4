#include "runtime/tuning/config.h"

#include "device/device.h"
#include "runtime/fleet.h"
#include "runtime/tuning/tuning.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const clf_config *config;
    const clf_traits *device;
    clf_choice choice;
} lookup;

/* The entry may be from another release. A knob that it lacks keeps its default, and a knob that no
 * longer exists is ignored. */
static clf_entry_verdict accept_choice(void *user, const clf_entry *entry) {
    lookup *e = user;
    const clf_tunable *tunable = e->config->tunable;
    clf_knobs knobs = {0};
    tunable->list(e->config->op, e->device, &knobs);
    if (!clf_knobs_exist(&knobs))
        return CLF_ENTRY_SKIPPED;
    e->choice = knobs.usual;
    for (unsigned k = 0; k < CLF_MAX_KNOBS; k++)
        if (knobs.list[k].name)
            clf_entry_knob(entry, knobs.list[k].name, &e->choice.values[k]);
    if (!clf_knobs_offer(&knobs, &e->choice))
        return CLF_ENTRY_INVALID;
    /* No warning: the choice may have fitted when it was tuned, say under a larger limit on the
     * stack. */
    return tunable->fits(e->config->op, e->device, &e->choice) ? CLF_ENTRY_ACCEPTED
                                                               : CLF_ENTRY_SKIPPED;
}

uint64_t clf_config_load(clf_config *config, clf_fleet *fleet) {
    uint64_t hash = 0;
    if (!clf_tuning_may_cover(fleet, config->work))
        return 0;
    for (unsigned i = 0; i < fleet->device_count; i++) {
        if (!fleet->devices[i].selected)
            continue;
        lookup e = {.config = config, .device = &fleet->devices[i].traits};
        char subject[CLF_SUBJECT_BYTES];
        config->tunable->name(config->op, e.device, subject);
        clf_tuning_query query = {subject, config->work, config->tunable->ample_work};
        if (clf_traits_is_card(e.device))
            query.ample_work = fmax(query.ample_work, config->tunable->ample_on_card);
        if (clf_tuning_find(fleet, i, query, accept_choice, &e) &&
            clf_config_set(config, fleet, i, &e.choice))
            hash = clf_hash(hash + i, &e.choice, sizeof e.choice);
    }
    return hash;
}

bool clf_config_set(clf_config *config, const clf_fleet *fleet, unsigned device,
                    const clf_choice *choice) {
    if (!config->choices)
        config->choices = calloc(fleet->device_count, sizeof *config->choices);
    if (config->choices)
        config->choices[device] = (struct clf_optional_choice){true, *choice};
    return config->choices != NULL;
}

void clf_config_clear(clf_config *config) {
    free(config->choices);
}
