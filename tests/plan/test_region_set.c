#include "plan/region_set.h"
#include "random_regions.h"

/* Returns how many bytes the walk found. */
static size_t assert_walk(const clf_region_set *set, const flags *members, const clf_region *region,
                          bool in_set) {
    flags found = {0}, wanted = flags_of(region);
    clf_region_walk walk = {region, .in_set = in_set};
    size_t bytes = 0;
    for (clf_byte_box box; clf_region_set_next(set, &walk, &box); bytes += clf_box_size(&box)) {
        assert_true(box.run && clf_box_levels(&box) <= 1);
        assert_false(set_flags(&found, &box, true));
    }
    for (size_t i = 0; i < FLAG_COUNT; i++)
        assert_int_equal(found.at[i], wanted.at[i] && members->at[i] == in_set);
    return bytes;
}

static void random_edits_match_a_table_of_flags(void **state) {
    uint64_t seed = 1;
    clf_region_set set = {0};
    flags members = {0};
    clf_region all = clf_region_of((clf_range){0, FLAG_COUNT});
    for (int round = 0; round < 20000; round++) {
        clf_region region = pick(&seed, 0, 10) ? random_region(&seed) : all;
        bool adds = pick(&seed, 0, 1);
        assert_true((adds ? clf_region_set_add : clf_region_set_remove)(&set, &region));
        for (unsigned i = 0; i < region.count; i++)
            set_flags(&members, &region.boxes[i], adds);
        assert_walk(&set, &members, &all, true);
        region = random_region(&seed);
        size_t bytes = assert_walk(&set, &members, &region, true);
        assert_walk(&set, &members, &region, false);
        assert_int_equal(clf_region_set_count(&set, &region), bytes);
        assert_int_equal(clf_region_set_overlaps(&set, &region), bytes > 0);
    }
    clf_region_set_clear(&set);
}

#define ROWS ((size_t)1 << 40)
#define PITCH 64

static clf_region block(size_t top, size_t rows, size_t left, size_t width) {
    return (clf_region){1, {{top * PITCH + left, width, {{rows, PITCH}}}}};
}

static void assert_is(const clf_region_set *set, clf_region region) {
    clf_region all = block(0, ROWS, 0, PITCH);
    clf_byte_box found, wanted = clf_box_simplify(&region.boxes[0]);
    assert_int_equal(set->count, 1);
    assert_true(clf_region_set_next(set, &(clf_region_walk){&all, .in_set = true}, &found));
    assert_memory_equal(&found, &wanted, sizeof found);
}

static void tiles_of_a_tall_matrix_join_in_any_order(void **state) {
    clf_region_set set = {0};
    for (size_t left = 0; left < PITCH; left += 16) {
        for (size_t i = 0; i < 8; i++) {
            clf_region tile = block(i * 3 % 8 * (ROWS / 8), ROWS / 8, left, 16);
            assert_true(clf_region_set_add(&set, &tile));
        }
        assert_is(&set, block(0, ROWS, 0, left + 16));
    }
    clf_region columns = block(0, ROWS, 24, PITCH - 24);
    assert_true(clf_region_set_remove(&set, &columns));
    assert_is(&set, block(0, ROWS, 0, 24));
    clf_region_set_clear(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_match_a_table_of_flags),
        cmocka_unit_test(tiles_of_a_tall_matrix_join_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
