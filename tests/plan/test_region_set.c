#include "plan/region_set.h"
#include "random_regions.h"

/* Returns how many bytes were selected. */
static size_t assert_selection(const clf_region_set *set, const flags *members,
                               const clf_region *region, bool in_set) {
    flags found = {0}, wanted = flags_of(region);
    clf_region_set selected = {0};
    assert_true(clf_region_set_select(set, region, in_set, &selected));
    size_t bytes = 0;
    for (clf_byte_box box; clf_region_set_take(&selected, &box); bytes += clf_box_size(&box)) {
        assert_true(box.run && clf_box_levels(&box) <= 1);
        assert_false(set_flags(&found, &box, true));
    }
    clf_region_set_clear(&selected);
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
        assert_selection(&set, &members, &all, true);
        region = random_region(&seed);
        size_t bytes = assert_selection(&set, &members, &region, true);
        assert_selection(&set, &members, &region, false);
        assert_int_equal(clf_region_set_count(&set, &region), bytes);
    }
    clf_region_set_clear(&set);
}

#define ROWS ((size_t)1 << 40)
#define PITCH 64

static clf_region block(size_t top, size_t rows, size_t left, size_t width) {
    return (clf_region){1, {{top * PITCH + left, width, {{rows, PITCH}}}}};
}

/* The transfers that it would take to move what the set has of the matrix, or what it lacks. */
static size_t count_boxes(const clf_region_set *set, bool in_set) {
    clf_region all = block(0, ROWS, 0, PITCH);
    clf_region_set selected = {0};
    assert_true(clf_region_set_select(set, &all, in_set, &selected));
    size_t boxes = 0;
    for (clf_byte_box box; clf_region_set_take(&selected, &box);)
        boxes++;
    clf_region_set_clear(&selected);
    return boxes;
}

static void the_tiles_of_each_band_of_a_tall_matrix_join_in_any_order(void **state) {
    clf_region_set set = {0};
    clf_region all = block(0, ROWS, 0, PITCH);
    for (size_t band = 0; band < 4; band++) {
        for (size_t i = 0; i < 8; i++) {
            clf_region tile = block(i * 3 % 8 * (ROWS / 8), ROWS / 8, band * 16, 8);
            assert_true(clf_region_set_add(&set, &tile));
        }
        assert_int_equal(count_boxes(&set, true), band + 1);
        assert_int_equal(clf_region_set_count(&set, &all), (band + 1) * 8 * ROWS);
        /* A gap may also have a part of a row at each end. */
        assert_in_range(count_boxes(&set, false), band + 1, 3 * (band + 1));
    }
    clf_region wide = block(0, ROWS, 0, 60), middle = block(0, ROWS, 20, 4);
    assert_true(clf_region_set_add(&set, &wide));
    assert_int_equal(count_boxes(&set, true), 1);
    assert_true(clf_region_set_remove(&set, &middle));
    assert_in_range(count_boxes(&set, true), 2, 4);
    assert_int_equal(clf_region_set_count(&set, &all), 56 * ROWS);
    clf_region_set_clear(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_match_a_table_of_flags),
        cmocka_unit_test(the_tiles_of_each_band_of_a_tall_matrix_join_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
