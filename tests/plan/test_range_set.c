#include "plan/range_set.h"
#include "testing.h"

#define SIZE 64

static clf_range random_range(uint64_t *seed) {
    size_t begin = pick(seed, 0, SIZE);
    return (clf_range){begin, clf_min(begin + pick(seed, 0, 12), SIZE)};
}

static void assert_members(const clf_range_set *set, const bool *members) {
    bool found[SIZE] = {0};
    for (size_t r = 0; r < set->count; r++) {
        assert_true(clf_range_size(set->ranges[r]) > 0);
        assert_true(r == 0 || set->ranges[r - 1].end < set->ranges[r].begin);
        for (size_t i = set->ranges[r].begin; i < set->ranges[r].end; i++)
            found[i] = true;
    }
    assert_memory_equal(found, members, sizeof found);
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
        assert_members(&set, members);
    }
    clf_range_set_clear(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_edits_match_a_table_of_flags)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
