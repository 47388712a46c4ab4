/* The source of a stage's program. It is the same for every device: options choose the kernel. */
#ifndef CLF_OPS_FILTER_PROGRAM_H
#define CLF_OPS_FILTER_PROGRAM_H

#include "ops/filter/stage.h"

#include <stdio.h>

/* The type of what the stage works out, before any pointwise step. */
clf_type clf_stage_value(const clf_stage *stage);

/* Writes all of it but `finish`. */
bool clf_stage_write(const clf_stage *stage, FILE *out, clf_error **error);

/* `in_constant` says whether the task's constants fit the device's constant memory. */
void clf_stage_options(const clf_blocking *blocks, const clf_traits *device, bool in_constant,
                       char *options, size_t room);

#endif
