/* Tuning a launch of a user's kernel: its macros, and then its work-groups. */
#ifndef CLF_TUNE_LAUNCH_H
#define CLF_TUNE_LAUNCH_H

#include "kernel/settings.h"
#include "tune/macros.h"
#include "tune/tuning_run.h"

void clf_tune_launch(clf_tuning_run *run, const clf_kernel_launch *launch, const clf_macros *macros,
                     double tolerance);

#endif
