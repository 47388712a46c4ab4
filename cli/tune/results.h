/* Running a tuner, and showing what it finds. */
#ifndef CLI_TUNE_RESULTS_H
#define CLI_TUNE_RESULTS_H

#include "options.h"

/* Prints a row for each subject as it ends, or with `as_json` all of them at the end. */
bool show_tuning(clf_tuner *tuner, clf_fleet *fleet, bool as_json, clf_error **cause);

#endif
