/* The blockings of a stage whose rows are too short for the usual kernels. */
#ifndef CLF_OPS_FILTER_THIN_BLOCKING_H
#define CLF_OPS_FILTER_THIN_BLOCKING_H

#include "ops/filter/stage.h"

/* The stage's `thin_row`. It must have been measured for the whole array. */
size_t clf_find_thin_row(const clf_stage *stage, const clf_geometry *geometry);

bool clf_is_thin_on(const clf_stage *stage, const clf_traits *device);

/* Makes `blocks` that of window_thin.cl, keeping its components and its run. It sets
 * CLF_WINDOW_MACROS macros. Returns false, and leaves it, unless the stage is thin and fits the
 * workspace. */
bool clf_thin_cpu_blocking(const clf_stage *stage, const clf_traits *device, size_t rows,
                           clf_blocking *blocks);

/* Lets a work-group of a plain kernel take many bands, whose rows each have `elements`. */
void clf_pack_thin_bands(size_t elements, clf_blocking *blocks);

#endif
