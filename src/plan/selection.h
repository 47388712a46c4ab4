/* Which devices a selector names. clf_fleet_open gives the grammar. */
#ifndef CLF_PLAN_SELECTION_H
#define CLF_PLAN_SELECTION_H

#include "plan/traits.h"

#include <clfleet/error.h>

/* Sets each of `count` flags. Fails unless at least one is set. */
bool clf_select(const char *selector, const clf_traits *devices, unsigned count, bool *selected,
                clf_error **error);

#endif
