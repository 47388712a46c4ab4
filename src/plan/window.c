#include "plan/window.h"

/* Adds a range that begins no earlier than the last one. */
static void append(clf_region *region, clf_range range) {
    if (!clf_range_size(range))
        return;
    clf_byte_box *last = region->count ? &region->boxes[region->count - 1] : NULL;
    if (last && range.begin <= clf_box_hull(last).end)
        *last = clf_box_of(clf_range_hull(clf_box_hull(last), range));
    else
        region->boxes[region->count++] = clf_box_of(range);
}

clf_region clf_window_rows(const clf_window *window, clf_range rows) {
    size_t height = window->height, radius = window->radius;
    size_t top = rows.begin / height * height, bottom = clf_round_up(rows.end, height);
    clf_range own = {clf_max(top, clf_less(rows.begin, radius)),
                     clf_min(bottom, rows.end + radius)};
    clf_range head = {0, 0}, tail = {0, 0};
    if (window->wraps) {
        /* Planes between the first and the last are read whole in any case. */
        size_t past_bottom = clf_less(clf_min(rows.end, top + height) + radius, top + height);
        size_t past_top = clf_less(radius, clf_less(rows.begin, bottom - height));
        head = (clf_range){top, top + clf_min(past_bottom, height)};
        tail = (clf_range){bottom - clf_min(past_top, height), bottom};
    }
    clf_region region = {0};
    append(&region, head);
    append(&region, own);
    append(&region, tail);
    return region;
}

size_t clf_window_halo(const clf_window *window) {
    size_t edges = window->wraps && window->planes > 1 ? 4 : 2;
    return clf_min(edges * window->radius, clf_less(window->planes * window->height, 1));
}
