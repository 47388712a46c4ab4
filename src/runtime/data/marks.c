#include "runtime/data/marks.h"

#include "base/error.h"

void clf_marks_add(clf_marks *marks, const clf_region *region, clf_error *cause) {
    unsigned index = 0;
    while (index < marks->count && marks->list[index].cause != cause)
        index++;
    struct clf_mark *mark = &marks->list[clf_min(index, CLF_MAX_CAUSES - 1)];
    if (index == marks->count && index < CLF_MAX_CAUSES) {
        *mark = (struct clf_mark){0};
        clf_error_share(&mark->cause, cause);
        marks->count++;
    }
    mark->is_everywhere |= !clf_region_set_add(&mark->bytes, region);
}

/* If memory runs out here, the region stays marked, which errs on the safe side. */
void clf_marks_remove(clf_marks *marks, const clf_region *region, bool is_all) {
    for (unsigned i = marks->count; i--;) {
        struct clf_mark *mark = &marks->list[i];
        clf_region_set_remove(&mark->bytes, region);
        if (!is_all && (!clf_region_set_is_empty(&mark->bytes) || mark->is_everywhere))
            continue;
        clf_region_set_clear(&mark->bytes);
        clf_error_release(mark->cause);
        *mark = marks->list[--marks->count];
    }
}

clf_error *clf_marks_find(const clf_marks *marks, const clf_region *region) {
    for (const struct clf_mark *mark = marks->list; mark < marks->list + marks->count; mark++)
        if (mark->is_everywhere || clf_region_set_count(&mark->bytes, region))
            return mark->cause;
    return NULL;
}
