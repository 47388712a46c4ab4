#include "plan/range_set.h"

#include <stdlib.h>
#include <string.h>

/* The index of the first range that ends at `position` or later. */
static size_t find(const clf_range_set *set, size_t position) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].end < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Replaces the ranges at [first, last) with `count` others, at most one more than there were. */
static bool splice(clf_range_set *set, size_t first, size_t last, const clf_range *with,
                   size_t count) {
    size_t total = set->count - (last - first) + count;
    if (total > set->capacity) {
        clf_range *grown = realloc(set->ranges, 2 * total * sizeof *grown);
        if (!grown)
            return false;
        set->ranges = grown;
        set->capacity = 2 * total;
    }
    memmove(set->ranges + first + count, set->ranges + last, (set->count - last) * sizeof *with);
    memcpy(set->ranges + first, with, count * sizeof *with);
    set->count = total;
    return true;
}

bool clf_range_set_add(clf_range_set *set, clf_range range) {
    if (!clf_range_size(range))
        return true;
    size_t first = find(set, range.begin), last = first;
    while (last < set->count && set->ranges[last].begin <= range.end)
        range = clf_range_hull(range, set->ranges[last++]);
    return splice(set, first, last, &range, 1);
}

bool clf_range_set_remove(clf_range_set *set, clf_range range) {
    size_t first = find(set, range.begin + 1), last = first;
    while (last < set->count && clf_range_overlaps(set->ranges[last], range))
        last++;
    if (first == last)
        return true;
    clf_range kept[2];
    size_t count = 0;
    if (set->ranges[first].begin < range.begin)
        kept[count++] = (clf_range){set->ranges[first].begin, range.begin};
    if (set->ranges[last - 1].end > range.end)
        kept[count++] = (clf_range){range.end, set->ranges[last - 1].end};
    return splice(set, first, last, kept, count);
}

clf_range clf_range_set_first(const clf_range_set *set, clf_range within) {
    size_t index = find(set, within.begin + 1);
    return index < set->count ? clf_range_common(set->ranges[index], within) : (clf_range){0, 0};
}

clf_range clf_range_set_first_gap(const clf_range_set *set, clf_range within) {
    clf_range held = clf_range_set_first(set, within);
    if (clf_range_size(held) && held.begin == within.begin) {
        within.begin = held.end;
        held = clf_range_set_first(set, within);
    }
    if (clf_range_size(held))
        within.end = held.begin;
    return within;
}

void clf_range_set_clear(clf_range_set *set) {
    free(set->ranges);
    *set = (clf_range_set){0};
}
