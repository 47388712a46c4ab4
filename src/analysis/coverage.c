#include "analysis/coverage.h"

#include "plan/region_set.h"

#include <stdlib.h>
#include <string.h>

/* The rows that may be compared one at a time. */
#define MOST_ROWS 2048

static int by_levels_and_offset(const void *a, const void *b) {
    const clf_byte_box *first = a, *second = b;
    int order = memcmp(first->levels, second->levels, sizeof first->levels);
    return order ? order : (first->offset > second->offset) - (first->offset < second->offset);
}

/* Once runs reach the next, as those of a pixel's channels do, their level goes. */
static bool close_gaps(clf_byte_box *box) {
    bool has_closed = false;
    while (box->levels->count && box->run >= box->levels->pitch) {
        box->run += (box->levels->count - 1) * box->levels->pitch;
        memmove(box->levels, box->levels + 1, (CLF_BOX_LEVELS - 1) * sizeof *box->levels);
        box->levels[CLF_BOX_LEVELS - 1] = (struct clf_box_level){0};
        has_closed = true;
    }
    return has_closed;
}

/* Whether the box is still as box.h describes. */
static bool is_nested(const clf_byte_box *box) {
    size_t extent = box->run;
    for (unsigned i = 0; i < clf_box_levels(box); i++) {
        if (box->levels[i].pitch < extent)
            return false;
        extent += (box->levels[i].count - 1) * box->levels[i].pitch;
    }
    return true;
}

static size_t join_neighbours(clf_byte_box *boxes, size_t count) {
    for (bool has_changed = count > 1; has_changed;) {
        qsort(boxes, count, sizeof *boxes, by_levels_and_offset);
        size_t kept = 1;
        for (size_t i = 1; i < count; i++) {
            clf_byte_box *last = &boxes[kept - 1];
            if (memcmp(last->levels, boxes[i].levels, sizeof last->levels) == 0 &&
                boxes[i].offset <= last->offset + last->run)
                last->run = clf_max(last->run, boxes[i].offset + boxes[i].run - last->offset);
            else
                boxes[kept++] = boxes[i];
        }
        count = kept;
        has_changed = false;
        for (size_t i = 0; i < count; i++)
            has_changed |= close_gaps(&boxes[i]);
    }
    return count;
}

/* Boxes of one level, and of one pitch, are compared at once. */
static bool is_quick(const clf_byte_box *boxes, size_t count, const clf_region *region) {
    size_t rows = 0, pitch = 0;
    for (size_t i = 0; i < region->count + count && rows <= MOST_ROWS; i++) {
        const clf_byte_box *box = i < region->count ? &region->boxes[i] : &boxes[i - region->count];
        pitch = pitch ? pitch : box->levels->pitch;
        bool is_alike =
            clf_box_levels(box) <= 1 && (!box->levels->count || box->levels->pitch == pitch);
        rows += is_alike ? 1 : clf_box_size(box) / box->run;
    }
    return rows <= MOST_ROWS;
}

bool clf_boxes_cover(clf_byte_box *boxes, size_t count, const clf_region *region) {
    count = join_neighbours(boxes, count);
    for (size_t i = 0; i < count; i++)
        if (!boxes[i].levels->count &&
            clf_range_covers(clf_box_hull(&boxes[i]), clf_region_hull(region)))
            return true;
    clf_region_set written = {0};
    bool ok = is_quick(boxes, count, region);
    for (size_t i = 0; ok && i < count; i++)
        ok = !is_nested(&boxes[i]) ||
             clf_region_set_add(&written, &(clf_region){1, {clf_box_simplify(&boxes[i])}});
    ok = ok && clf_region_set_count(&written, region) == clf_region_size(region);
    clf_region_set_clear(&written);
    return ok;
}
