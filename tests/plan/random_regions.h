/* Seeded regions, and the same bytes as a table of flags. */
#ifndef TESTS_PLAN_RANDOM_REGIONS_H
#define TESTS_PLAN_RANDOM_REGIONS_H

#include "plan/region.h"
#include "testing.h"

#define FLAG_COUNT 400

typedef struct {
    bool at[FLAG_COUNT];
} flags;

/* Where the box's nth byte is. */
static inline size_t nth_byte(const clf_byte_box *box, size_t n) {
    size_t at = box->offset + n % box->run;
    n /= box->run;
    for (unsigned i = 0; i < clf_box_levels(box); n /= box->levels[i++].count)
        at += n % box->levels[i].count * box->levels[i].pitch;
    return at;
}

/* Returns whether any of them was set already. */
static inline bool set_flags(flags *table, const clf_byte_box *box, bool value) {
    bool was_set = false;
    for (size_t n = 0; n < clf_box_size(box); n++) {
        was_set |= table->at[nth_byte(box, n)];
        table->at[nth_byte(box, n)] = value;
    }
    return was_set;
}

static inline flags flags_of(const clf_region *region) {
    flags table = {0};
    for (unsigned i = 0; i < region->count; i++)
        set_flags(&table, &region->boxes[i], true);
    return table;
}

/* Half of the first levels have one pitch, as the columns of one matrix would. */
static inline clf_byte_box random_box(uint64_t *seed, size_t first) {
    for (;;) {
        size_t levels = pick(seed, 0, CLF_BOX_LEVELS);
        clf_byte_box box = {.offset = pick(seed, first, FLAG_COUNT - 1),
                            .run = pick(seed, 1, levels ? 8 : 100)};
        for (size_t i = 0; i < levels; i++) {
            size_t pitch = clf_range_size(clf_box_hull(&box)) + pick(seed, 0, 5);
            box.levels[i].pitch = !i && pick(seed, 0, 1) ? 8 : pitch;
            box.levels[i].count = pick(seed, 1, levels > 1 ? 4 : 30);
        }
        if (clf_box_hull(&box).end <= FLAG_COUNT)
            return box;
    }
}

static inline clf_region random_region(uint64_t *seed) {
    clf_region region = {0};
    for (size_t tries = pick(seed, 1, CLF_MAX_BOXES), first = 0; tries--;) {
        flags table = flags_of(&region);
        clf_byte_box box = random_box(seed, first);
        if (!set_flags(&table, &box, true))
            first = (region.boxes[region.count++] = box).offset;
    }
    return region;
}

#endif
