#include "plan/stripes.h"

/* How far a byte lies past the start of the last run. */
static size_t depth_of(const clf_stripes *stripes, size_t at) {
    return (at + stripes->pitch - stripes->phase) % stripes->pitch;
}

clf_stripes clf_stripes_invert(clf_stripes stripes) {
    stripes.phase = (stripes.phase + stripes.run) % stripes.pitch;
    stripes.run = stripes.pitch - stripes.run;
    return stripes;
}

clf_stripes clf_stripes_over(clf_stripes stripes, clf_range span) {
    if (!stripes.run || !clf_range_size(span))
        return clf_stripes_solid((clf_range){0, 0});
    if (!clf_stripes_have_gaps(&stripes))
        return clf_stripes_solid(span);
    size_t first = depth_of(&stripes, span.begin), last = depth_of(&stripes, span.end - 1);
    if (first >= stripes.run) {
        span.begin += stripes.pitch - first;
        first = 0;
    }
    span.end = clf_less(span.end, clf_less(last + 1, stripes.run));
    stripes.span = span;
    return first + clf_range_size(span) <= stripes.run ? clf_stripes_solid(span) : stripes;
}

/* The bytes that would belong before `at`, from some fixed start. */
static size_t count_before(const clf_stripes *stripes, size_t at) {
    at += stripes->pitch - stripes->phase;
    return at / stripes->pitch * stripes->run + clf_min(at % stripes->pitch, stripes->run);
}

size_t clf_stripes_size(const clf_stripes *stripes) {
    return count_before(stripes, stripes->span.end) - count_before(stripes, stripes->span.begin);
}

bool clf_stripes_from_box(const clf_byte_box *box, size_t *done, clf_stripes *next) {
    if (*done == clf_box_size(box))
        return false;
    clf_byte_box rows = box->levels[0].count ? clf_box_next_part(box, *done, SIZE_MAX) : *box;
    size_t pitch = rows.levels[0].pitch;
    *next = rows.levels[0].count
                ? (clf_stripes){clf_box_hull(&rows), pitch, rows.offset % pitch, rows.run}
                : clf_stripes_solid(clf_box_hull(&rows));
    *done += clf_box_size(&rows);
    return true;
}

bool clf_stripes_take_box(clf_stripes *stripes, clf_byte_box *box) {
    *box = clf_box_of(stripes->span);
    if (!box->run)
        return false;
    if (clf_stripes_have_gaps(stripes)) {
        size_t depth = depth_of(stripes, box->offset);
        size_t whole_runs = depth ? 0 : (box->run - stripes->run) / stripes->pitch + 1;
        box->run = stripes->run - depth;
        if (whole_runs > 1)
            box->levels[0] = (struct clf_box_level){whole_runs, stripes->pitch};
    }
    *stripes = clf_stripes_over(*stripes, (clf_range){clf_box_hull(box).end, stripes->span.end});
    return true;
}

/* A run of `a` can meet the start of one run of `b`, and the end of the one before. */
static clf_stripes meet_runs(const clf_stripes *a, const clf_stripes *b, bool at_start) {
    size_t shift = depth_of(a, b->phase);
    size_t run = at_start ? clf_min(clf_less(a->run, shift), b->run)
                          : clf_min(clf_less(shift + b->run, a->pitch), a->run);
    return (clf_stripes){.pitch = a->pitch, .phase = at_start ? b->phase : a->phase, .run = run};
}

/* The part may be empty. `span` is what is left to look at. */
static clf_stripes find_part(clf_intersection *both, clf_range span) {
    bool is_a_wider = both->a.pitch > both->b.pitch;
    const clf_stripes *wide = is_a_wider ? &both->a : &both->b;
    const clf_stripes *narrow = is_a_wider ? &both->b : &both->a;
    if (!clf_stripes_have_gaps(narrow)) {
        both->at = span.end;
        return clf_stripes_over(narrow->run ? *wide : *narrow, span);
    }
    if (wide->pitch == narrow->pitch) {
        both->at = both->has_first ? span.end : span.begin;
        both->has_first = !both->has_first;
        return clf_stripes_over(meet_runs(wide, narrow, both->has_first), span);
    }
    size_t depth = depth_of(wide, span.begin);
    both->at = span.begin + wide->pitch - depth;
    span.end = clf_min(span.end, span.begin + clf_less(wide->run, depth));
    return clf_stripes_over(*narrow, span);
}

bool clf_intersection_next(clf_intersection *both, clf_stripes *part) {
    clf_range span = clf_range_common(both->a.span, both->b.span);
    while ((span.begin = clf_max(span.begin, both->at)) < span.end) {
        *part = find_part(both, span);
        if (clf_range_size(part->span))
            return true;
    }
    return false;
}
