/* Filtering each part of a cut axis, as an axis of its own, gives the whole axis's result. */
#include "plan/cut.h"
#include "testing.h"

#define MOST_LENGTH 90

/* A window of radius 1 that mixes in its place modulo the anchor, as the grouping of a sum may. */
static void filter(uint64_t *values, size_t length, size_t anchor, bool wraps) {
    uint64_t old[MOST_LENGTH];
    memcpy(old, values, length * sizeof *old);
    for (size_t i = 0; i < length; i++) {
        size_t before = i ? i - 1 : wraps ? length - 1 : 0;
        size_t after = i + 1 < length ? i + 1 : wraps ? 0 : i;
        values[i] = 3 * old[before] + 5 * old[i] + 7 * old[after] + i % anchor;
    }
}

/* Bit i of `wrapping` says whether filter i wraps. */
static void filter_all(uint64_t *values, size_t length, const clf_cut *cut, size_t wrapping) {
    for (size_t i = 0; i < cut->halo; i++)
        filter(values, length, cut->anchor, cut->wraps && wrapping >> i & 1);
}

static void check_cut(uint64_t *seed, const clf_cut *cut) {
    uint64_t input[MOST_LENGTH], expected[MOST_LENGTH];
    size_t wrapping = pick(seed, 0, 1023), made = 0;
    for (size_t i = 0; i < cut->length; i++)
        input[i] = expected[i] = pick(seed, 0, 1000000);
    filter_all(expected, cut->length, cut, wrapping);
    for (size_t index = 0; index < clf_cut_count(cut); index++) {
        clf_cut_part part = clf_cut_find(cut, index);
        assert_in_range(part.extent, 1, clf_cut_extent(cut));
        uint64_t own[MOST_LENGTH], *next = own;
        for (size_t i = 0; i < 2; i++)
            next = mempcpy(next, input + part.pieces[i].begin,
                           clf_range_size(part.pieces[i]) * sizeof *own);
        filter_all(own, part.extent, cut, wrapping);
        assert_int_equal(part.own.begin, made);
        assert_memory_equal(own + part.skip, expected + made,
                            clf_range_size(part.own) * sizeof *own);
        made = part.own.end;
    }
    assert_int_equal(made, cut->length);
}

static void parts_give_the_whole_result_down_to_the_shortest(void **state) {
    uint64_t seed = 1;
    for (unsigned run = 0; run < 3000; run++) {
        size_t length = pick(&seed, 1, MOST_LENGTH);
        clf_cut cut = {length, pick(&seed, 0, 9), (size_t)1 << pick(&seed, 0, 3), pick(&seed, 0, 1),
                       length};
        for (size_t own = 0; cut.own != own; cut = clf_cut_halve(&cut)) {
            check_cut(&seed, &cut);
            own = cut.own;
        }
        assert_int_equal(cut.own, clf_min(cut.anchor, length));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_give_the_whole_result_down_to_the_shortest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
