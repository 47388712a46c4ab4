#include "analysis/touches.h"

#include "analysis/form.h"

#include <stdlib.h>

#define KEYS 8

static void get_keys(const clf_touch *touch, int64_t keys[KEYS]) {
    keys[0] = touch->parameter;
    keys[1] = 2 * touch->writes + touch->reads;
    keys[2] = (int64_t)touch->units.begin;
    keys[3] = (int64_t)touch->units.end;
    keys[4] = touch->slope;
    keys[5] = touch->pitch;
    keys[6] = touch->pitch ? clf_modulo(touch->phase, touch->pitch) : touch->span.begin;
    keys[7] = touch->span.end;
}

static int compare_keys(const clf_touch *a, const clf_touch *b, unsigned count) {
    int64_t first[KEYS], second[KEYS];
    get_keys(a, first);
    get_keys(b, second);
    for (unsigned i = 0; i < count; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

static int in_order(const void *a, const void *b) {
    return compare_keys(a, b, KEYS);
}

/* A gap that is less than the slope is filled by the next unit anyway. */
static bool absorb(clf_touch *touch, const clf_touch *next) {
    if (compare_keys(touch, next, KEYS - 2))
        return false;
    int64_t reach = clf_most((int64_t)clf_magnitude(touch->slope) - 1, 0);
    if (touch->pitch) {
        int64_t start = clf_modulo(next->phase - touch->phase, touch->pitch);
        if (start > touch->run + reach)
            return false;
        touch->run = clf_most(touch->run, start + next->run);
        if (touch->run >= touch->pitch)
            touch->pitch = touch->phase = touch->run = 0;
    } else if (next->span.begin > touch->span.end + reach ||
               touch->span.begin > next->span.end + reach) {
        return false;
    }
    touch->span = clf_byte_span_hull(touch->span, next->span);
    touch->hull = clf_byte_span_hull(touch->hull, next->hull);
    touch->is_opaque |= next->is_opaque;
    touch->is_certain &= next->is_certain;
    if (!clf_mergings_equal(touch->merging, next->merging))
        touch->merging = (clf_merging){0};
    return true;
}

/* An opaque touch must not swallow the others, whose overruns are bounded. */
size_t clf_touches_coalesce(clf_touch *touches, size_t count) {
    if (count > 1)
        qsort(touches, count, sizeof *touches, in_order);
    size_t kept = 0, last[2] = {SIZE_MAX, SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        size_t *like = &last[touches[i].is_opaque];
        if (!clf_byte_span_size(touches[i].hull) ||
            (*like != SIZE_MAX && absorb(&touches[*like], &touches[i])))
            continue;
        *like = kept;
        touches[kept++] = touches[i];
    }
    return kept;
}
