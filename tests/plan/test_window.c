#include "plan/window.h"
#include "testing.h"

#define MAX_ROWS 128

static void mark_rows_read(const clf_window *window, clf_range rows, bool *read) {
    long height = (long)window->height, radius = (long)window->radius;
    for (long row = (long)rows.begin; row < (long)rows.end; row++) {
        for (long y = row % height - radius; y <= row % height + radius; y++)
            if (window->wraps || (y >= 0 && y < height))
                read[row / height * height + (y % height + height) % height] = true;
    }
}

static void region_is_exactly_the_rows_that_are_read(void **state) {
    uint64_t seed = 2;
    for (int round = 0; round < 50000; round++) {
        clf_window window = {pick(&seed, 1, 4), pick(&seed, 1, 32), pick(&seed, 0, 12),
                             pick(&seed, 0, 1)};
        size_t total = window.planes * window.height, first = pick(&seed, 0, total - 1);
        clf_range rows = {first, pick(&seed, first + 1, total)};
        bool read[MAX_ROWS] = {0}, planned[MAX_ROWS] = {0};
        mark_rows_read(&window, rows, read);

        clf_region region = clf_window_rows(&window, rows);
        for (unsigned p = 0; p < region.count; p++) {
            assert_true(p == 0 || clf_box_hull(&region.boxes[p - 1]).end <
                                      clf_box_hull(&region.boxes[p]).begin);
            for (size_t row = clf_box_hull(&region.boxes[p]).begin;
                 row < clf_box_hull(&region.boxes[p]).end; row++)
                planned[row] = true;
        }
        assert_memory_equal(planned, read, sizeof read);
        assert_true(clf_region_size(&region) <= clf_range_size(rows) + clf_window_halo(&window));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(region_is_exactly_the_rows_that_are_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
