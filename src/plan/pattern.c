#include "plan/pattern.h"

/* A halo in bytes. The limit keeps it from overflowing. */
static size_t halo_bytes(const clf_pattern *pattern, size_t strides) {
    return clf_min(strides, clf_divide_up(pattern->bytes, pattern->stride)) * pattern->stride;
}

clf_range clf_pattern_range(const clf_pattern *pattern, clf_range items) {
    if (!pattern->stride)
        return (clf_range){0, pattern->bytes};
    size_t strides = clf_divide_up(pattern->bytes - pattern->offset, pattern->stride);
    /* In a range that was rounded up, work-items past the end may read at a clamped index. */
    size_t first = clf_min(items.begin / pattern->items, strides - pattern->reads_only);
    size_t end = clf_min(items.end / pattern->items, strides);
    size_t begin = pattern->offset + first * pattern->stride;
    return (clf_range){
        clf_min(clf_less(begin, halo_bytes(pattern, pattern->before)), pattern->bytes),
        clf_min(pattern->offset + end * pattern->stride + halo_bytes(pattern, pattern->after),
                pattern->bytes),
    };
}
