#include "plan/grid.h"
#include "testing.h"

static const clf_traits devices[] = {
    {.kind = CLF_DEVICE_GPU,
     .shape = CLF_SHAPE_GPU,
     .compute_units = 132,
     .simd_width = 32,
     .max_group = 1024,
     .max_items = {1024, 1024, 64}},
    {.kind = CLF_DEVICE_CPU,
     .compute_units = 16,
     .simd_width = 16,
     .max_group = 4096,
     .max_items = {4096, 4096, 4096}},
};

static size_t volume(const size_t *sizes) {
    return sizes[0] * sizes[1] * sizes[2];
}

/* As prelude.cl finds it. */
static size_t start_of(const clf_layout *layout, const clf_grid *grid, unsigned d) {
    if (d == layout->long_dimension)
        return (grid->offset[layout->high_in] << 30) + grid->offset[d];
    return layout->carriers >> d & 1 ? layout->origin[d] : grid->offset[d];
}

static bool holds(const clf_space *space, const clf_layout *layout, const clf_grid *grid,
                  const size_t *item) {
    bool inside = true;
    for (unsigned d = 0; d < space->dimensions; d++)
        inside &= space->offset[d] + item[d] - start_of(layout, grid, d) < grid->global[d];
    return inside;
}

static void check_grid(const clf_space *space, const clf_layout *layout, const clf_traits *device,
                       const clf_grid *grid) {
    assert_in_range(volume(grid->local), 1, device->max_group);
    for (unsigned d = 0; d < 3; d++) {
        assert_true(grid->offset[d] < (size_t)1 << 31 && grid->local[d] <= device->max_items[d]);
        assert_true(grid->offset[d] < 65535 || layout->large >> d & 1);
        assert_true(layout->guarded || grid->global[d] % grid->local[d] == 0);
        bool is_built_in = space->asks_offset || d == layout->high_in;
        assert_int_equal(layout->origin[d], is_built_in ? space->offset[d] : 0);
        assert_true(!space->offset[d] || space->offset[d] + space->global[d] < 65535 ||
                    layout->large >> d & 1);
        unsigned place = layout->size_in[d];
        if (place != CLF_IN_BUILD)
            assert_int_equal(place == CLF_NOWHERE ? grid->global[d] : grid->offset[place],
                             space->global[d]);
    }
}

static void launches_cover_a_tile_once_with_offsets_of_31_bits(void **state) {
    uint64_t seed = 9;
    for (int round = 0; round < 100000; round++) {
        const clf_traits *device = &PICK_FROM(&seed, devices);
        clf_space space = {.dimensions = (unsigned)pick(&seed, 1, 3),
                           .global = {1, 1, 1},
                           .max_group = 1024,
                           .asks_size = true,
                           .asks_offset = pick(&seed, 0, 1),
                           .can_guard = pick(&seed, 0, 1)};
        space.axis = (unsigned)pick(&seed, 0, space.dimensions - 1);
        for (unsigned d = 0; d < space.dimensions; d++)
            space.global[d] = pick(&seed, 1, (size_t)1 << pick(&seed, 0, 10));
        size_t longest = pick(&seed, 0, space.dimensions - 1);
        space.global[longest] = pick(&seed, 1, (size_t)1 << pick(&seed, 0, 35));
        for (unsigned d = 0; round % 2 && d < space.dimensions; d++)
            space.offset[d] = pick(&seed, 0, (size_t)1 << pick(&seed, 0, d == longest ? 40 : 30));
        if (pick(&seed, 0, 1))
            space.tuned =
                (clf_group_shape){(size_t)1 << pick(&seed, 0, 12), (size_t)1 << pick(&seed, 0, 7)};
        size_t begin = pick(&seed, 0, space.global[space.axis] - 1);
        clf_range steps = {begin, pick(&seed, begin + 1, space.global[space.axis])};

        clf_layout layout = clf_layout_choose(&space, device);
        clf_grid grids[CLF_MAX_GRIDS];
        unsigned count = clf_layout_grids(&space, &layout, device, steps, grids);
        size_t item[3], items = 0, holders = 0;
        for (unsigned d = 0; d < 3; d++) {
            clf_range side = d == space.axis ? steps : (clf_range){0, space.global[d]};
            item[d] = pick(&seed, 0, 1) ? side.end - 1 : pick(&seed, side.begin, side.end - 1);
        }
        for (unsigned i = 0; i < count; i++) {
            check_grid(&space, &layout, device, &grids[i]);
            items += volume(grids[i].global);
            holders += holds(&space, &layout, &grids[i], item);
        }
        assert_int_equal(items, clf_range_size(steps) * clf_space_step_items(&space));
        assert_int_equal(holders, 1);
    }
}

static void another_offset_needs_no_new_build_unless_the_kernel_asks_for_it(void **state) {
    clf_space space = {.dimensions = 2, .axis = 1, .global = {512, 512, 1}, .max_group = 1024};
    for (size_t i = 0; i < 2 * COUNT(devices); i++) {
        space.asks_offset = i % 2;
        clf_space moved = space;
        moved.offset[0] = 7;
        moved.offset[1] = 1000;
        clf_layout one = clf_layout_choose(&space, &devices[i / 2]);
        clf_layout other = clf_layout_choose(&moved, &devices[i / 2]);
        assert_true(one.carriers == other.carriers && one.large == other.large);
        assert_memory_equal(one.size_in, other.size_in, sizeof one.size_in);
        assert_memory_equal(other.origin, space.asks_offset ? moved.offset : one.origin,
                            sizeof one.origin);
    }
}

static void a_prime_range_gets_full_groups_for_nearly_all_of_it(void **state) {
    clf_space space = {.dimensions = 2, .axis = 1, .global = {16381, 16381, 1}, .max_group = 1024};
    for (size_t i = 0; i < COUNT(devices); i++) {
        clf_layout layout = clf_layout_choose(&space, &devices[i]);
        clf_grid grids[CLF_MAX_GRIDS];
        clf_layout_grids(&space, &layout, &devices[i], (clf_range){0, 16381}, grids);
        assert_true(volume(grids[0].local) >= 256);
        assert_true(volume(grids[0].global) > volume(space.global) / 10 * 9);
    }
}

static void an_untuned_group_keeps_to_the_limits_and_fills_the_simd_lanes(void **state) {
    uint64_t seed = 10;
    for (int round = 0; round < 100000; round++) {
        clf_traits device = PICK_FROM(&seed, devices);
        device.simd_width = 1U << pick(&seed, 0, device.kind == CLF_DEVICE_CPU ? 4 : 7);
        clf_space space = {.dimensions = (unsigned)pick(&seed, 1, 3),
                           .global = {pick(&seed, 2048, 100000), 1, 1},
                           .max_group = pick(&seed, 1, 4096)};
        space.axis = space.dimensions - 1;
        for (unsigned d = 1; d < space.dimensions; d++)
            space.global[d] = pick(&seed, 1, 2000);
        clf_layout layout = clf_layout_choose(&space, &device);
        assert_in_range(volume(layout.local), 1, clf_min(space.max_group, device.max_group));
        if (space.max_group >= device.simd_width)
            assert_int_equal(layout.local[0] % device.simd_width, 0);
    }
}

static void a_shrunk_group_fits_and_divides_the_old_one(void **state) {
    uint64_t seed = 11;
    for (int round = 0; round < 10000; round++) {
        const clf_grid old = {3,
                              .local = {pick(&seed, 1, 256), pick(&seed, 1, 8), pick(&seed, 1, 4)}};
        clf_grid grid = old;
        size_t most = pick(&seed, 1, 1024);
        clf_grid_shrink(&grid, most);
        assert_in_range(volume(grid.local), volume(old.local) <= most ? volume(old.local) : 1,
                        most);
        for (unsigned d = 0; d < 3; d++)
            assert_int_equal(old.local[d] % grid.local[d], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_cover_a_tile_once_with_offsets_of_31_bits),
        cmocka_unit_test(another_offset_needs_no_new_build_unless_the_kernel_asks_for_it),
        cmocka_unit_test(a_prime_range_gets_full_groups_for_nearly_all_of_it),
        cmocka_unit_test(an_untuned_group_keeps_to_the_limits_and_fills_the_simd_lanes),
        cmocka_unit_test(a_shrunk_group_fits_and_divides_the_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
