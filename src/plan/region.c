#include "plan/region.h"

#include "plan/stripes.h"

void clf_region_scale(clf_region *region, size_t unit) {
    region->count = unit ? region->count : 0;
    for (clf_byte_box *box = region->boxes; box < region->boxes + region->count; box++) {
        box->offset *= unit;
        box->run *= unit;
        for (unsigned i = 0; i < CLF_BOX_LEVELS; i++)
            box->levels[i].pitch *= unit;
    }
}

void clf_region_widen(clf_region *region, clf_range range) {
    *region = clf_region_of(region->count ? clf_range_hull(clf_region_hull(region), range) : range);
}

clf_byte_box clf_region_locate(const clf_region *region, unsigned box, size_t start,
                               bool is_packed) {
    clf_byte_box found = region->boxes[box];
    for (unsigned i = 0; is_packed && i < box; i++)
        start += clf_box_size(&region->boxes[i]);
    if (is_packed)
        return clf_box_pack(&found, start);
    found.offset += start - region->boxes[0].offset;
    return found;
}

/* The bytes that two boxes share. It stops counting once there are `enough`. */
static size_t count_common(const clf_byte_box *a, const clf_byte_box *b, size_t enough) {
    size_t bytes = 0, a_done = 0, b_done = 0;
    clf_stripes one, other, part;
    bool has_more =
        clf_stripes_from_box(a, &a_done, &one) && clf_stripes_from_box(b, &b_done, &other);
    while (has_more && bytes < enough) {
        for (clf_intersection both = {one, .b = other};
             bytes < enough && clf_intersection_next(&both, &part);)
            bytes += clf_stripes_size(&part);
        has_more = one.span.end < other.span.end ? clf_stripes_from_box(a, &a_done, &one)
                                                 : clf_stripes_from_box(b, &b_done, &other);
    }
    return bytes;
}

bool clf_region_overlaps(const clf_region *a, const clf_region *b) {
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned j = 0; j < b->count; j++)
            if (count_common(&a->boxes[i], &b->boxes[j], 1))
                return true;
    return false;
}

bool clf_region_covers(const clf_region *outer, const clf_region *inner) {
    size_t bytes = 0;
    for (unsigned i = 0; i < inner->count; i++)
        for (unsigned j = 0; j < outer->count; j++)
            bytes += count_common(&inner->boxes[i], &outer->boxes[j], SIZE_MAX);
    return bytes == clf_region_size(inner);
}
