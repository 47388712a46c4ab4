#include "plan/region_set.h"

#include <stdlib.h>
#include <string.h>

/* The index of the first stripes that end after `at`. */
static size_t find(const clf_region_set *set, size_t at) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->list[middle].span.end <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The set from byte `at`, for as far as its stripes stay the same. */
static clf_stripes stripes_at(const clf_region_set *set, size_t at) {
    size_t index = find(set, at),
           next = index < set->count ? set->list[index].span.begin : SIZE_MAX;
    if (at < next)
        return clf_stripes_plain((clf_range){at, next}, false);
    clf_stripes found = set->list[index];
    found.span.begin = at;
    return found;
}

/* The first bytes of a simplified box, from `at` on, that are in the set or are not. They are
 * trimmed, and have no run if there are none. */
static clf_stripes first_bytes(const clf_region_set *set, const clf_byte_box *box, bool in_set,
                               size_t at) {
    clf_stripes found = {0};
    for (size_t end = clf_box_hull(box).end; at < end && !found.run;) {
        clf_stripes own = stripes_at(set, at);
        clf_stripes both =
            clf_stripes_meet(clf_stripes_of_box(box, at), in_set ? own : clf_stripes_invert(own));
        found = clf_stripes_trim(both);
        at = both.span.end;
    }
    return found;
}

bool clf_region_set_next(const clf_region_set *set, clf_region_walk *walk, clf_byte_box *found) {
    if (walk->in_set && !set->count)
        return false;
    for (; walk->box < walk->region->count; walk->box++, walk->at = 0) {
        clf_byte_box box = clf_box_simplify(&walk->region->boxes[walk->box]);
        clf_stripes bytes = first_bytes(set, &box, walk->in_set, clf_max(walk->at, box.offset));
        if (bytes.run) {
            *found = clf_stripes_first_box(bytes);
            walk->at = clf_box_hull(found).end;
            return true;
        }
    }
    return false;
}

bool clf_region_set_overlaps(const clf_region_set *set, const clf_region *region) {
    clf_byte_box found;
    return clf_region_set_next(set, &(clf_region_walk){region, .in_set = true}, &found);
}

size_t clf_region_set_count(const clf_region_set *set, const clf_region *region) {
    size_t bytes = 0;
    clf_region_walk walk = {region, .in_set = true};
    for (clf_byte_box found; clf_region_set_next(set, &walk, &found);)
        bytes += clf_box_size(&found);
    return bytes;
}

static bool make_room(clf_region_set *set, size_t count) {
    if (count <= set->capacity)
        return true;
    clf_stripes *grown = reallocarray(set->list, 2 * count, sizeof *grown);
    if (grown)
        *set = (clf_region_set){grown, set->count, 2 * count};
    return grown != NULL;
}

/* Whether `pattern`, if it went on over the span of `trimmed`, would be the same there. */
static bool agrees(clf_stripes pattern, clf_stripes trimmed) {
    pattern.span = trimmed.span;
    pattern = clf_stripes_trim(pattern);
    return memcmp(&pattern, &trimmed, sizeof pattern) == 0;
}

/* Makes `next` take in `last`, if `pattern` describes both and the gap between them. */
static bool join(clf_stripes last, clf_stripes *next, clf_stripes pattern) {
    pattern.span = (clf_range){last.span.end, next->span.begin};
    if (clf_stripes_trim(pattern).run || !agrees(pattern, last) || !agrees(pattern, *next))
        return false;
    pattern.span = clf_range_hull(last.span, next->span);
    *next = pattern;
    return true;
}

static bool append(clf_region_set *set, clf_stripes next) {
    next = clf_stripes_trim(next);
    if (!next.run)
        return true;
    for (; set->count; set->count--) {
        clf_stripes last = set->list[set->count - 1];
        if (!join(last, &next, last) && !join(last, &next, next))
            break;
    }
    if (!make_room(set, set->count + 1))
        return false;
    set->list[set->count++] = next;
    return true;
}

/* Lists in `edited` what the set is to be within `span`. To add a box is to take it from the bytes
 * that the set lacks. */
static bool sweep(const clf_region_set *set, const clf_byte_box *box, bool adds, clf_range span,
                  clf_region_set *edited) {
    bool ok = true;
    while (ok && clf_range_size(span)) {
        clf_stripes own = stripes_at(set, span.begin);
        clf_stripes rest =
            clf_stripes_meet(adds ? clf_stripes_invert(own) : own,
                             clf_stripes_invert(clf_stripes_of_box(box, span.begin)));
        rest.span.end = clf_min(rest.span.end, span.end);
        ok = append(edited, adds ? clf_stripes_invert(rest) : rest);
        span.begin = rest.span.end;
    }
    return ok;
}

/* The stripes that the box reaches are made anew, with a neighbour on each side that they may join.
 */
static bool edit(clf_region_set *set, const clf_byte_box *box, bool adds) {
    clf_range span = clf_box_hull(box);
    size_t first = clf_less(find(set, span.begin), 1);
    size_t end = clf_min(find(set, span.end) + 2, set->count);
    if (first < end)
        span = clf_range_hull(span, clf_range_hull(set->list[first].span, set->list[end - 1].span));
    clf_region_set edited = {0};
    size_t after = set->count - end;
    bool ok = sweep(set, box, adds, span, &edited) && make_room(set, first + edited.count + after);
    if (ok && after)
        memmove(set->list + first + edited.count, set->list + end, after * sizeof *set->list);
    if (ok && edited.count)
        memcpy(set->list + first, edited.list, edited.count * sizeof *set->list);
    set->count = ok ? first + edited.count + after : set->count;
    free(edited.list);
    return ok;
}

/* A job that is run again mostly changes nothing, and that takes no memory. */
static bool edit_each(clf_region_set *set, const clf_region *region, bool adds) {
    for (unsigned i = 0; (adds || set->count) && i < region->count; i++) {
        clf_byte_box box = clf_box_simplify(&region->boxes[i]);
        if (first_bytes(set, &box, !adds, box.offset).run && !edit(set, &box, adds))
            return false;
    }
    return true;
}

bool clf_region_set_add(clf_region_set *set, const clf_region *region) {
    return edit_each(set, region, true);
}

bool clf_region_set_remove(clf_region_set *set, const clf_region *region) {
    return edit_each(set, region, false);
}

void clf_region_set_clear(clf_region_set *set) {
    free(set->list);
    *set = (clf_region_set){0};
}
