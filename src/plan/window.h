/* Which rows a sliding window reads. Rows are numbered through all the planes of a stack, and the
 * border applies at each plane's edges, never at a tile's. */
#ifndef CLF_PLAN_WINDOW_H
#define CLF_PLAN_WINDOW_H

#include "plan/region.h"

typedef struct {
    size_t planes, height;
    size_t radius;
    bool wraps; /* Every other border stays within `radius` of the row that it serves. */
} clf_window;

/* The rows read to make `rows`, which must not be empty. The region counts in rows, and its boxes
 * have no levels. */
clf_region clf_window_rows(const clf_window *window, clf_range rows);

/* The most rows that any tile reads beyond its own number. */
size_t clf_window_halo(const clf_window *window);

#endif
