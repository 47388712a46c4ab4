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

/* Whether `box` has a byte that is in `other`, or one that is not. */
static bool has_byte(const clf_byte_box *box, const clf_byte_box *other, bool in_other) {
    clf_byte_box own = clf_box_simplify(box), theirs = clf_box_simplify(other);
    for (clf_range left = clf_box_hull(&own); clf_range_size(left);) {
        clf_stripes wanted = clf_stripes_of_box(&theirs, left.begin);
        clf_stripes both = clf_stripes_meet(clf_stripes_of_box(&own, left.begin),
                                            in_other ? wanted : clf_stripes_invert(wanted));
        if (clf_stripes_trim(both).run)
            return true;
        left.begin = both.span.end;
    }
    return false;
}

bool clf_region_overlaps(const clf_region *a, const clf_region *b) {
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned j = 0; j < b->count; j++)
            if (has_byte(&a->boxes[i], &b->boxes[j], true))
                return true;
    return false;
}

bool clf_region_covers(const clf_region *outer, const clf_region *inner) {
    for (unsigned i = 0; i < inner->count; i++) {
        unsigned j = 0;
        while (j < outer->count && has_byte(&inner->boxes[i], &outer->boxes[j], false))
            j++;
        if (j == outer->count)
            return false;
    }
    return true;
}
