/* Which devices a selector names. clf_fleet_open gives the grammar. */
#ifndef CLF_PLAN_SELECTION_H
#define CLF_PLAN_SELECTION_H

#include "plan/identity.h"

#include <clfleet/error.h>

/* A GPU is busy from this percentage of its time. */
#define CLF_BUSY_PERCENT 20

typedef struct {
    const clf_identity *devices;
    unsigned count;
    /* Asking a device is slow, so this is called only for `idle`. */
    bool (*is_idle)(const void *user, unsigned index);
    const void *user;
} clf_machine;

/* Sets a flag for each device. Fails unless at least one is set. */
bool clf_select(const char *selector, const clf_machine *machine, bool *selected,
                clf_error **error);

#endif
