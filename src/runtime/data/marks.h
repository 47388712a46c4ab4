/* The parts of an array that failed jobs were to write, and why those failed. */
#ifndef CLF_RUNTIME_DATA_MARKS_H
#define CLF_RUNTIME_DATA_MARKS_H

#include "plan/region_set.h"

#include <clfleet/error.h>

/* Any further failures are reported with the last of these causes. */
#define CLF_MAX_CAUSES 8

/* It starts as zeros. */
typedef struct {
    unsigned count;
    struct clf_mark {
        clf_error *cause;
        clf_region_set bytes;
        bool is_everywhere; /* There was no memory to say where. */
    } list[CLF_MAX_CAUSES];
} clf_marks;

void clf_marks_add(clf_marks *marks, const clf_region *region, clf_error *cause);

/* `is_all` says that the region is the whole array. */
void clf_marks_remove(clf_marks *marks, const clf_region *region, bool is_all);

/* Returns NULL if none of the region is marked. */
clf_error *clf_marks_find(const clf_marks *marks, const clf_region *region);

#endif
