#include "plan/cut.h"

static size_t anchor_before(const clf_cut *cut, size_t index) {
    return index - index % cut->anchor;
}

size_t clf_cut_extent(const clf_cut *cut) {
    size_t halo = clf_round_up(cut->halo, cut->anchor);
    return clf_min(cut->own + 2 * halo + (cut->wraps ? cut->anchor - 1 : 0), cut->length);
}

clf_cut_part clf_cut_find(const clf_cut *cut, size_t index) {
    size_t length = cut->length, halo = cut->halo;
    clf_range own = {index * cut->own, clf_min((index + 1) * cut->own, length)};
    clf_range near = {anchor_before(cut, clf_less(own.begin, halo)),
                      clf_min(clf_round_up(own.end + halo, cut->anchor), length)};
    clf_cut_part part = {own, {near, {length, length}}, .skip = own.begin - near.begin};
    if (cut->wraps && own.begin < halo) {
        size_t far = anchor_before(cut, clf_less(length, halo - own.begin));
        part.pieces[1].begin = clf_max(far, near.end);
    } else if (cut->wraps && own.end + halo > length) {
        size_t far = clf_round_up(own.end + halo - length, cut->anchor);
        part.pieces[0] = (clf_range){0, clf_min(far, near.begin)};
        part.pieces[1] = near;
        part.skip += part.pieces[0].end;
    }
    part.extent = clf_range_size(part.pieces[0]) + clf_range_size(part.pieces[1]);
    return part;
}

clf_cut clf_cut_halve(const clf_cut *cut) {
    clf_cut half = *cut;
    half.own = clf_min(clf_round_up(clf_divide_up(cut->own, 2), cut->anchor), cut->own);
    return half;
}
