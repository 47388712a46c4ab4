/* The source of a stage's program. It is the same for every device: options choose the kernel. */
#ifndef CLF_OPS_FILTER_PROGRAM_H
#define CLF_OPS_FILTER_PROGRAM_H

#include "ops/filter/stage.h"

#include <stdio.h>

/* For a kind's `write_source`. The second defines NAME, NAME_BYTES and NAME_IS_FLOAT. */
void clf_write_macro(FILE *out, const char *name, size_t value);
void clf_write_type_macros(FILE *out, const char *name, clf_type type);

/* Defines SIZE_Z and BEFORE_Z and their like, CHANNELS, and NAN_IS_LEAST. */
void clf_write_window_size(const clf_stage *stage, FILE *out);

/* Writes those, and window.cl and its kernels, which the filter's `prepare` and `make_run` must
 * follow. */
void clf_write_window_skeleton(const clf_stage *stage, FILE *out);

/* Writes the stage's whole source, except for `finish`. */
bool clf_stage_write(const clf_stage *stage, FILE *out, clf_error **error);

/* `in_constant` says whether the task's constants fit the device's constant memory. */
void clf_stage_options(const clf_blocking *blocks, const clf_traits *device, bool in_constant,
                       char *options, size_t room);

#endif
