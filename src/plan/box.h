/* The arithmetic of one box. "Packed" means with its gaps closed. */
#ifndef CLF_PLAN_BOX_H
#define CLF_PLAN_BOX_H

#include "plan/range.h"

#include <clfleet/box.h>

static inline clf_byte_box clf_box_of(clf_range range) {
    return (clf_byte_box){.offset = range.begin, .run = clf_range_size(range)};
}

static inline unsigned clf_box_levels(const clf_byte_box *box) {
    unsigned levels = 0;
    while (levels < CLF_BOX_LEVELS && box->levels[levels].count)
        levels++;
    return levels;
}

/* Not counting its gaps. */
static inline size_t clf_box_size(const clf_byte_box *box) {
    size_t size = box->run;
    for (unsigned i = 0; i < CLF_BOX_LEVELS && box->levels[i].count; i++)
        size *= box->levels[i].count;
    return size;
}

/* From its first byte to its last. */
static inline clf_range clf_box_hull(const clf_byte_box *box) {
    size_t end = box->offset + box->run;
    for (unsigned i = 0; i < CLF_BOX_LEVELS && box->levels[i].count; i++)
        end += (box->levels[i].count - 1) * box->levels[i].pitch;
    return (clf_range){box->offset, end};
}

static inline bool clf_box_has_gaps(const clf_byte_box *box) {
    return clf_box_size(box) < clf_range_size(clf_box_hull(box));
}

/* The same bytes, with as few levels as they need. */
clf_byte_box clf_box_simplify(const clf_byte_box *box);

/* Where the box lies once it is packed at `offset`. It keeps its levels. */
clf_byte_box clf_box_pack(const clf_byte_box *box, size_t offset);

/* Where `part` lies once `box` is packed at `offset`. It has the box's pitches, and an offset that
 * counts from the box's first byte. */
clf_byte_box clf_box_pack_part(const clf_byte_box *box, const clf_byte_box *part, size_t offset);

/* The bytes of the box that come after its first `skip`: as many as one level can describe, and no
 * more than `most`. `skip` must be less than the box's size, and `most` must not be 0. */
clf_byte_box clf_box_next_part(const clf_byte_box *box, size_t skip, size_t most);

#endif
