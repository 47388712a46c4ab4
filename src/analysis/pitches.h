/* Finding a pitch at which touches recur, as those of a column or of a structure of arrays do. */
#ifndef CLF_ANALYSIS_PITCHES_H
#define CLF_ANALYSIS_PITCHES_H

#include "analysis/touches.h"

#define CLF_MAX_PITCHES 2

/* Sets the pitches that are worth a try, and returns how many. The touches mostly have `slope`. */
unsigned clf_find_pitches(const clf_touch *touches, size_t count, int64_t slope,
                          int64_t pitches[CLF_MAX_PITCHES]);

/* The run, at unit 0, that holds all of a touch once it recurs at the pitch. That may be 0. */
clf_byte_span clf_touch_window(const clf_touch *touch, int64_t pitch);

/* Of the runs that would do as well, the one that is nearest to `start + u * slope` at the touch's
 * first unit `u`. */
clf_byte_span clf_touch_window_near(const clf_touch *touch, int64_t pitch, int64_t start,
                                    int64_t slope);

#endif
