/* Whether a launch's sure writes fill a region. */
#ifndef CLF_ANALYSIS_COVERAGE_H
#define CLF_ANALYSIS_COVERAGE_H

#include "plan/region.h"

/* It may say no where that would take long to show. The boxes may overlap, and are changed. */
bool clf_boxes_cover(clf_byte_box *boxes, size_t count, const clf_region *region);

#endif
