/* --arg: numbers as text, turned into the parameter's own type. */
#ifndef CLI_RUN_VALUES_H
#define CLI_RUN_VALUES_H

#include "run/parameters.h"

bool apply_value(const run_parameter *parameter, clf_launch *launch, GError **error);

#endif
