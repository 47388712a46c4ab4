#include "plan/pattern.h"
#include "testing.h"

static void a_tile_has_its_strides_and_halos_clamped_to_the_array(void **state) {
    clf_pattern rows = {
        .bytes = 1000, .stride = 100, .offset = 50, .items = 4, .before = 1, .after = 2};
    clf_range middle = clf_pattern_range(&rows, (clf_range){8, 16});
    assert_int_equal(middle.begin, 150);
    assert_int_equal(middle.end, 650);
    rows.before = rows.after = SIZE_MAX;
    assert_int_equal(clf_range_size(clf_pattern_range(&rows, (clf_range){8, 16})), 1000);
}

static void outputs_never_overlap_and_tiles_only_move_on(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < 100000; round++) {
        clf_pattern p = {.bytes = pick(&seed, 1, 5000), .items = pick(&seed, 1, 9)};
        p.stride = pick(&seed, 1, clf_min(p.bytes, 200));
        p.offset = pick(&seed, 0, p.bytes - 1);
        p.reads_only = pick(&seed, 0, 1);
        p.before = p.reads_only * pick(&seed, 0, 30);
        p.after = p.reads_only * pick(&seed, 0, 30);
        size_t a = pick(&seed, 0, 60) * p.items, b = a + pick(&seed, 1, 20) * p.items;
        clf_range tile = clf_pattern_range(&p, (clf_range){a, b});
        clf_range next = clf_pattern_range(&p, (clf_range){b, b + p.items});
        assert_true(tile.end <= p.bytes && next.begin >= tile.begin && next.end >= tile.end);
        if (p.reads_only)
            assert_true(clf_range_size(tile) > 0);
        else
            assert_int_equal(next.begin, tile.end);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_has_its_strides_and_halos_clamped_to_the_array),
        cmocka_unit_test(outputs_never_overlap_and_tiles_only_move_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
