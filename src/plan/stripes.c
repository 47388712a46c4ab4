#include "plan/stripes.h"

/* How far a byte lies past the start of the last run. */
static size_t depth_of(clf_stripes stripes, size_t at) {
    return (at + stripes.pitch - stripes.phase) % stripes.pitch;
}

static bool is_plain(clf_stripes stripes) {
    return stripes.pitch == 1;
}

static clf_stripes up_to(clf_stripes stripes, size_t end) {
    stripes.span.end = clf_min(stripes.span.end, end);
    return stripes;
}

clf_stripes clf_stripes_of_box(const clf_byte_box *box, size_t at) {
    clf_range hull = clf_box_hull(box);
    if (at < hull.begin || at >= hull.end)
        return clf_stripes_plain((clf_range){at, at < hull.begin ? hull.begin : SIZE_MAX}, false);
    if (!box->levels[0].count)
        return clf_stripes_plain((clf_range){at, hull.end}, true);
    /* Each outer level is narrowed to the one repeat that `at` lies in, or after. */
    for (unsigned i = clf_box_levels(box); --i;) {
        struct clf_box_level level = box->levels[i];
        size_t extent = clf_range_size(hull) - (level.count - 1) * level.pitch;
        hull.begin += (at - hull.begin) / level.pitch * level.pitch;
        hull.end = hull.begin + extent;
        if (at >= hull.end)
            return clf_stripes_plain((clf_range){at, hull.begin + level.pitch}, false);
    }
    size_t pitch = box->levels[0].pitch;
    return (clf_stripes){{at, hull.end}, pitch, hull.begin % pitch, box->run};
}

/* Meets `other` with only the run, or the gap, that `stripes` starts in. */
static clf_stripes meet_start(clf_stripes stripes, clf_stripes other) {
    size_t at = stripes.span.begin, depth = depth_of(stripes, at);
    if (depth < stripes.run)
        return up_to(other, clf_min(stripes.span.end, at + stripes.run - depth));
    return clf_stripes_plain(up_to(stripes, at + stripes.pitch - depth).span, false);
}

clf_stripes clf_stripes_meet(clf_stripes a, clf_stripes b) {
    if (!a.run || !b.run)
        return a.run ? b : a;
    if (is_plain(a) || is_plain(b))
        return is_plain(a) ? up_to(b, a.span.end) : up_to(a, b.span.end);
    if (a.pitch != b.pitch)
        return a.pitch > b.pitch ? meet_start(a, b) : meet_start(b, a);
    /* A run of `a` can meet the start of one run of `b`, and the end of the one before. */
    size_t shift = depth_of(a, b.phase);
    size_t with_start = clf_min(clf_less(a.run, shift), b.run);
    size_t with_end = clf_min(clf_less(shift + b.run, a.pitch), a.run);
    if (with_start && with_end)
        return meet_start(a, b);
    clf_range span = clf_range_common(a.span, b.span);
    if (!with_start && !with_end)
        return clf_stripes_plain(span, false);
    return (clf_stripes){span, a.pitch, with_start ? b.phase : a.phase, with_start + with_end};
}

clf_stripes clf_stripes_trim(clf_stripes stripes) {
    clf_range span = stripes.span;
    if (!stripes.run || !clf_range_size(span))
        return clf_stripes_plain((clf_range){0, 0}, false);
    if (is_plain(stripes))
        return stripes;
    size_t first = depth_of(stripes, span.begin), last = depth_of(stripes, span.end - 1);
    if (first >= stripes.run) {
        span.begin += stripes.pitch - first;
        first = 0;
    }
    if (span.begin >= span.end)
        return clf_stripes_plain((clf_range){0, 0}, false);
    span.end -= clf_less(last + 1, stripes.run);
    stripes.span = span;
    return first + clf_range_size(span) <= stripes.run ? clf_stripes_plain(span, true) : stripes;
}

clf_byte_box clf_stripes_first_box(clf_stripes stripes) {
    clf_byte_box box = clf_box_of(stripes.span);
    if (is_plain(stripes))
        return box;
    size_t depth = depth_of(stripes, box.offset);
    size_t whole_runs = (box.run - stripes.run) / stripes.pitch + 1;
    box.run = stripes.run - depth;
    if (!depth && whole_runs > 1)
        box.levels[0] = (struct clf_box_level){whole_runs, stripes.pitch};
    return box;
}
