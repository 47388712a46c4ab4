#include "plan/range_set.h"
#include "testing.h"

#define SIZE 64

static clf_range random_range(uint64_t *seed) {
    size_t begin = pick(seed, 0, SIZE);
    return (clf_range){begin, clf_min(begin + pick(seed, 0, 12), SIZE)};
}

static void assert_first_run(const bool *members, bool value, clf_range within, clf_range found) {
    size_t begin = within.begin;
    while (begin < within.end && members[begin] != value)
        begin++;
    size_t end = begin;
    while (end < within.end && members[end] == value)
        end++;
    assert_int_equal(clf_range_size(found), end - begin);
    if (end > begin)
        assert_int_equal(found.begin, begin);
}

static void random_edits_match_a_table_of_flags(void **state) {
    uint64_t seed = 1;
    clf_range_set set = {0};
    bool members[SIZE] = {0};
    for (int round = 0; round < 20000; round++) {
        clf_range range = random_range(&seed);
        bool adds = pick(&seed, 0, 1);
        assert_true((adds ? clf_range_set_add : clf_range_set_remove)(&set, range));
        for (size_t i = range.begin; i < range.end; i++)
            members[i] = adds;
        clf_range within = random_range(&seed);
        assert_first_run(members, true, within, clf_range_set_first(&set, within));
        assert_first_run(members, false, within, clf_range_set_first_gap(&set, within));
    }
    clf_range_set_clear(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_edits_match_a_table_of_flags)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
