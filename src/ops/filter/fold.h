/* What the host knows of folds: box, erode and dilate. */
#ifndef CLF_OPS_FILTER_FOLD_H
#define CLF_OPS_FILTER_FOLD_H

#include "ops/filter/general.h"

/* A GPU keeps a column of the window in registers, so a larger one takes two stages. */
#define CLF_MAX_FOLD_SIZE 33

/* For a clf_general_form: the order of the passes and of their taps, as the device's specialized
 * kernels have it. */
void clf_fold_describe(const clf_stage *stage, const clf_traits *device, clf_general_frame *frame);

#endif
