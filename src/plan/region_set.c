#include "plan/region_set.h"

#include <stdlib.h>

/* Makes `stripes` take in a column, if that has the same pattern and no run is missing between. */
static bool join(clf_stripes *stripes, const clf_stripes *column) {
    clf_stripes joined = *column;
    joined.span = clf_range_hull(stripes->span, column->span);
    if (stripes->pitch != column->pitch || stripes->phase != column->phase ||
        stripes->run != column->run ||
        clf_stripes_size(&joined) != clf_stripes_size(stripes) + clf_stripes_size(column))
        return false;
    *stripes = joined;
    return true;
}

/* Adds stripes that the set has no byte of. They have been cut down, and may be empty. */
static bool put(clf_region_set *set, clf_stripes stripes) {
    if (!clf_stripes_have_gaps(&stripes))
        return clf_range_set_add(&set->runs, stripes.span);
    for (size_t i = set->column_count; i--;)
        if (join(&stripes, &set->columns[i]))
            set->columns[i] = set->columns[--set->column_count];
    if (set->column_count == set->capacity) {
        clf_stripes *grown = reallocarray(set->columns, 2 * set->capacity + 2, sizeof *grown);
        if (!grown)
            return false;
        set->columns = grown;
        set->capacity = 2 * set->capacity + 2;
    }
    set->columns[set->column_count++] = stripes;
    return true;
}

/* Returns the bytes that the two have in common. Unless `found` is NULL they are put there, and
 * `*ok` becomes false if that fails. */
static size_t intersect(clf_stripes a, clf_stripes b, clf_region_set *found, bool *ok) {
    size_t bytes = 0;
    clf_intersection both = {a, .b = b};
    for (clf_stripes part; clf_intersection_next(&both, &part); bytes += clf_stripes_size(&part))
        if (found)
            *ok = *ok && put(found, part);
    return bytes;
}

/* Likewise, for a set and some stripes. */
static size_t intersect_set(const clf_region_set *set, const clf_stripes *stripes,
                            clf_region_set *found, bool *ok) {
    size_t bytes = 0;
    bool is_plain = !found && !clf_stripes_have_gaps(stripes);
    for (clf_range left = stripes->span, run;
         clf_range_size(run = clf_range_set_first(&set->runs, left)); left.begin = run.end)
        bytes +=
            is_plain ? clf_range_size(run) : intersect(clf_stripes_solid(run), *stripes, found, ok);
    for (size_t i = 0; i < set->column_count; i++)
        if (clf_range_overlaps(set->columns[i].span, stripes->span))
            bytes += intersect(set->columns[i], *stripes, found, ok);
    return bytes;
}

/* Puts in `rest` what `own` has besides the bytes of `gone`. */
static bool put_difference(clf_region_set *rest, clf_stripes own, const clf_stripes *gone) {
    if (!intersect(own, *gone, NULL, NULL))
        return put(rest, own);
    bool ok = put(rest, clf_stripes_over(own, (clf_range){own.span.begin, gone->span.begin}));
    intersect(own, clf_stripes_invert(*gone), rest, &ok);
    return ok && put(rest, clf_stripes_over(own, (clf_range){gone->span.end, own.span.end}));
}

/* The set is made anew, so that it stays as it was if memory runs out. */
static bool rebuild(clf_region_set *set, const clf_stripes *stripes, bool adds) {
    clf_region_set edited = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < set->runs.count; i++)
        ok = put_difference(&edited, clf_stripes_solid(set->runs.ranges[i]), stripes);
    for (size_t i = 0; ok && i < set->column_count; i++)
        ok = put_difference(&edited, set->columns[i], stripes);
    ok = ok && (!adds || put(&edited, *stripes));
    clf_region_set unwanted = ok ? *set : edited;
    if (ok)
        *set = edited;
    clf_region_set_clear(&unwanted);
    return ok;
}

static bool edit(clf_region_set *set, const clf_stripes *stripes, bool adds) {
    if (!set->column_count && !clf_stripes_have_gaps(stripes))
        return (adds ? clf_range_set_add : clf_range_set_remove)(&set->runs, stripes->span);
    size_t held = intersect_set(set, stripes, NULL, NULL);
    if (held == (adds ? clf_stripes_size(stripes) : 0))
        return true;
    return held ? rebuild(set, stripes, adds) : put(set, *stripes);
}

/* A walk over the stripes of all a region's boxes. It starts as zeros, but for the region. */
typedef struct {
    const clf_region *region;
    unsigned box;
    size_t done;
} walk;

static inline bool next_stripes(walk *at, clf_stripes *next) {
    for (; at->box < at->region->count; at->box++, at->done = 0) {
        const clf_byte_box *box = &at->region->boxes[at->box];
        if (!box->levels[0].count) {
            *next = clf_stripes_solid(clf_box_hull(box));
            at->box++;
            return true;
        }
        if (clf_stripes_from_box(box, &at->done, next))
            return true;
    }
    return false;
}

bool clf_region_set_add(clf_region_set *set, const clf_region *region) {
    bool ok = true;
    walk at = {.region = region};
    for (clf_stripes next; ok && next_stripes(&at, &next);)
        ok = edit(set, &next, true);
    return ok;
}

bool clf_region_set_remove(clf_region_set *set, const clf_region *region) {
    bool ok = true;
    walk at = {.region = region};
    for (clf_stripes next; ok && !clf_region_set_is_empty(set) && next_stripes(&at, &next);)
        ok = edit(set, &next, false);
    return ok;
}

void clf_region_set_clear(clf_region_set *set) {
    clf_range_set_clear(&set->runs);
    free(set->columns);
    *set = (clf_region_set){0};
}

size_t clf_region_set_count(const clf_region_set *set, const clf_region *region) {
    size_t bytes = 0;
    walk at = {.region = region};
    for (clf_stripes next; !clf_region_set_is_empty(set) && next_stripes(&at, &next);)
        bytes += intersect_set(set, &next, NULL, NULL);
    return bytes;
}

/* Puts in `found` the part of some stripes that lies outside the set's runs. */
static bool put_outside_runs(const clf_region_set *set, const clf_stripes *stripes,
                             clf_region_set *found) {
    bool ok = true;
    for (clf_range left = stripes->span, gap;
         ok && clf_range_size(gap = clf_range_set_first_gap(&set->runs, left));
         left.begin = gap.end)
        ok = put(found, clf_stripes_over(*stripes, gap));
    return ok;
}

bool clf_region_set_select(const clf_region_set *set, const clf_region *region, bool in_set,
                           clf_region_set *found) {
    bool ok = true;
    walk at = {.region = region};
    for (clf_stripes next; ok && next_stripes(&at, &next);) {
        if (in_set)
            intersect_set(set, &next, found, &ok);
        else
            ok = put_outside_runs(set, &next, found);
    }
    for (size_t i = 0; ok && !in_set && i < set->column_count; i++)
        ok = edit(found, &set->columns[i], false);
    return ok;
}

bool clf_region_set_take(clf_region_set *set, clf_byte_box *box) {
    if (set->runs.count) {
        *box = clf_box_of(set->runs.ranges[--set->runs.count]);
        return true;
    }
    while (set->column_count && !clf_stripes_take_box(&set->columns[set->column_count - 1], box))
        set->column_count--;
    return set->column_count > 0;
}
