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
