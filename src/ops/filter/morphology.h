/* Erosion and dilation, of which the other steps of morphology are made. */
#ifndef CLF_OPS_FILTER_MORPHOLOGY_H
#define CLF_OPS_FILTER_MORPHOLOGY_H

#include "ops/filter/kind.h"

extern const clf_step_kind clf_erode_kind, clf_dilate_kind;

#endif
