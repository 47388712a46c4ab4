#include "random_regions.h"

#define ROUNDS 20000

static void sizes_and_hulls_are_those_of_the_bytes(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        clf_region region = random_region(&seed);
        flags table = flags_of(&region);
        clf_range hull = {FLAG_COUNT, 0};
        size_t size = 0;
        for (size_t i = 0; i < FLAG_COUNT; i++) {
            size += table.at[i];
            hull = table.at[i] ? clf_range_hull(hull, (clf_range){i, i + 1}) : hull;
        }
        assert_int_equal(clf_region_size(&region), size);
        assert_int_equal(clf_region_hull(&region).begin, hull.begin);
        assert_int_equal(clf_region_hull(&region).end, hull.end);
        assert_int_equal(clf_region_has_gaps(&region), size < clf_range_size(hull));
    }
}

static void overlapping_and_covering_are_exact(void **state) {
    uint64_t seed = 2;
    size_t interleaved = 0, covered = 0;
    for (int round = 0; round < ROUNDS; round++) {
        clf_region a = random_region(&seed), b = random_region(&seed);
        flags in_a = flags_of(&a), in_b = flags_of(&b);
        bool overlaps = false, covers = true;
        for (size_t i = 0; i < FLAG_COUNT; i++) {
            overlaps |= in_b.at[i] && in_a.at[i];
            covers &= !in_b.at[i] || in_a.at[i];
        }
        assert_int_equal(clf_region_overlaps(&a, &b), overlaps);
        assert_int_equal(clf_region_covers(&a, &b), covers);
        interleaved += !overlaps && clf_range_overlaps(clf_region_hull(&a), clf_region_hull(&b));
        covered += covers;
    }
    assert_true(interleaved > 100 && covered > 100);
}

static void columns_are_compared_without_visiting_their_rows(void **state) {
    clf_region left = {1, {{0, 8, {{(size_t)1 << 48, 16}}}}}, right = left;
    clf_region_move(&right, 8);
    assert_false(clf_region_overlaps(&left, &right));
    assert_true(clf_region_covers(&left, &left));
    clf_region_move(&right, 1);
    assert_true(clf_region_overlaps(&left, &right));
}

static void parts_give_every_byte_once_and_in_order(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        clf_byte_box box = random_box(&seed, 0);
        for (size_t done = 0; done < clf_box_size(&box);) {
            size_t most = pick(&seed, 1, 60);
            clf_byte_box part = clf_box_next_part(&box, done, most);
            assert_in_range(clf_box_size(&part), 1, clf_min(most, clf_box_size(&box) - done));
            assert_true(clf_box_levels(&part) <= 1);
            for (size_t n = 0; n < clf_box_size(&part); n++)
                assert_int_equal(nth_byte(&part, n), nth_byte(&box, done++));
        }
    }
}

static void a_box_with_no_gaps_is_one_part(void **state) {
    clf_byte_box box = {5, 4, {{3, 4}, {1, 100}, {2, 12}}}, part = clf_box_next_part(&box, 0, 1000);
    assert_memory_equal(&part, (&(clf_byte_box){.offset = 5, .run = 24}), sizeof part);
}

static void a_copy_is_packed_or_keeps_its_gaps(void **state) {
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++) {
        clf_region region = random_region(&seed);
        size_t start = pick(&seed, 0, 50), next = start;
        for (unsigned i = 0; i < region.count; i++) {
            clf_byte_box packed = clf_region_locate(&region, i, start, true);
            clf_byte_box moved = clf_region_locate(&region, i, start, false);
            for (size_t n = 0; n < clf_box_size(&region.boxes[i]); n++) {
                assert_int_equal(nth_byte(&packed, n), next++);
                assert_int_equal(nth_byte(&moved, n) + region.boxes[0].offset,
                                 nth_byte(&region.boxes[i], n) + start);
            }
        }
    }
}

static void a_part_of_a_packed_box_has_the_same_bytes(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < ROUNDS; round++) {
        clf_byte_box box = random_box(&seed, 0), part = box;
        part.offset = pick(&seed, 0, box.run - 1);
        part.run = pick(&seed, 1, box.run - part.offset);
        for (unsigned i = 0; i < clf_box_levels(&box); i++) {
            size_t first = pick(&seed, 0, box.levels[i].count - 1);
            part.offset += first * box.levels[i].pitch;
            part.levels[i].count = pick(&seed, 1, box.levels[i].count - first);
        }
        clf_byte_box packed = clf_box_pack_part(&box, &part, 7);
        for (size_t n = 0; n < clf_box_size(&part); n++)
            assert_int_equal(nth_byte(&box, nth_byte(&packed, n) - 7),
                             box.offset + nth_byte(&part, n));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_hulls_are_those_of_the_bytes),
        cmocka_unit_test(overlapping_and_covering_are_exact),
        cmocka_unit_test(columns_are_compared_without_visiting_their_rows),
        cmocka_unit_test(parts_give_every_byte_once_and_in_order),
        cmocka_unit_test(a_box_with_no_gaps_is_one_part),
        cmocka_unit_test(a_copy_is_packed_or_keeps_its_gaps),
        cmocka_unit_test(a_part_of_a_packed_box_has_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
