#include "device/packing.h"

#include "base/copy.h"

#include <string.h>

/* Each copy past the cache ends in a fence, which a shorter run would not repay. */
#define LONG_RUN 4096

/* Takes the next rows from `part`. They have one level. */
static clf_byte_box take_rows(const clf_byte_box *box, clf_range *part) {
    clf_byte_box rows = clf_box_next_part(box, part->begin, clf_range_size(*part));
    rows.levels[0].count = clf_max(rows.levels[0].count, 1);
    part->begin += clf_box_size(&rows);
    return rows;
}

void clf_pack(char *packed, const char *base, const clf_byte_box *box, clf_range part) {
    while (clf_range_size(part)) {
        clf_byte_box rows = take_rows(box, &part);
        for (size_t i = 0; i < rows.levels[0].count; i++)
            packed = mempcpy(packed, base + rows.offset + i * rows.levels[0].pitch, rows.run);
    }
}

void clf_unpack(char *base, const clf_byte_box *box, clf_range part, const char *packed) {
    while (clf_range_size(part)) {
        clf_byte_box rows = take_rows(box, &part);
        for (size_t i = 0; i < rows.levels[0].count; i++, packed += rows.run) {
            char *to = base + rows.offset + i * rows.levels[0].pitch;
            if (rows.run >= LONG_RUN)
                clf_copy_past_cache(to, packed, rows.run);
            else
                memcpy(to, packed, rows.run);
        }
    }
}

void clf_copy_box(char *to_base, const clf_byte_box *to, const char *from_base,
                  const clf_byte_box *from) {
    clf_range rest = {0, clf_box_size(to)};
    if (!clf_box_has_gaps(to)) {
        clf_pack(to_base + to->offset, from_base, from, rest);
        return;
    }
    if (!clf_box_has_gaps(from)) {
        clf_unpack(to_base, to, rest, from_base + from->offset);
        return;
    }
    while (clf_range_size(rest)) {
        clf_byte_box out = take_rows(to, &(clf_range){rest.begin, rest.end});
        clf_byte_box in = take_rows(from, &(clf_range){rest.begin, rest.end});
        size_t run = clf_min(out.run, in.run);
        size_t count = out.run == in.run ? clf_min(out.levels[0].count, in.levels[0].count) : 1;
        for (size_t i = 0; i < count; i++)
            memcpy(to_base + out.offset + i * out.levels[0].pitch,
                   from_base + in.offset + i * in.levels[0].pitch, run);
        rest.begin += count * run;
    }
}

void clf_zero_box(char *base, const clf_byte_box *box) {
    for (clf_range rest = {0, clf_box_size(box)}; clf_range_size(rest);) {
        clf_byte_box rows = take_rows(box, &rest);
        for (size_t i = 0; i < rows.levels[0].count; i++)
            memset(base + rows.offset + i * rows.levels[0].pitch, 0, rows.run);
    }
}
