#include "plan/tiling.h"
#include "testing.h"

static clf_tiling_request image_request(clf_route route, size_t row_bytes, size_t halo) {
    return (clf_tiling_request){
        .buffers = {{.fixed = halo * row_bytes, .per_step = row_bytes}, {.per_step = row_bytes}},
        .route = route,
        .grain = 1,
        .max_steps = 1 << 20,
        .memory = CLF_GIB,
        .memory_at_most = 8 * CLF_GIB,
        .max_buffer = 2 * CLF_GIB,
        .lanes = 12};
}

static void tiles_fit_their_limits_whenever_the_smallest_does(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 50000; round++) {
        clf_tiling_request request = image_request((clf_route)pick(&seed, 0, CLF_ROUTE_STREAM),
                                                   pick(&seed, 1, 70000), pick(&seed, 0, 80));
        request.grain = pick(&seed, 1, 4);
        request.fixed_steps = pick(&seed, 0, 1) ? pick(&seed, 1, 500) : 0;
        request.multiple = pick(&seed, 0, 3) * request.grain;
        request.enough_steps = pick(&seed, 0, 1) * pick(&seed, 1, 5000);
        request.least_steps = pick(&seed, 0, 1) * pick(&seed, 1, 5000);
        request.is_heavy = request.enough_steps && pick(&seed, 0, 1);
        request.serial = pick(&seed, 0, 1);
        request.memory_at_most = (size_t)1 << pick(&seed, 14, 32);
        request.memory = request.memory_at_most / 2;
        request.max_buffer = (size_t)1 << pick(&seed, 16, 30);
        const clf_cost input = request.buffers[0];

        clf_tiling tiling = clf_tiling_choose(&request);
        bool possible = clf_tiling_bytes(&request, request.grain) <= request.memory_at_most &&
                        input.fixed + request.grain * input.per_step <= request.max_buffer;
        assert_int_equal(tiling.lanes > 0, possible);
        if (!possible)
            continue;
        assert_in_range(tiling.least, 1, tiling.most);
        assert_int_equal(tiling.most % request.grain + tiling.least % request.grain, 0);
        assert_true(tiling.lanes * clf_tiling_bytes(&request, tiling.most) <=
                    request.memory_at_most);
        assert_true(input.fixed + tiling.most * input.per_step <= request.max_buffer);
    }
}

static void a_fixed_tile_is_rounded_up_to_the_grain(void **state) {
    clf_tiling_request request = image_request(CLF_ROUTE_STAGED, 4096, 32);
    request.grain = 8;
    request.fixed_steps = 20;
    clf_tiling tiling = clf_tiling_choose(&request);
    assert_int_equal(tiling.least, 24);
    assert_int_equal(tiling.most, 24);
}

static void a_deep_halo_leaves_no_copying_lane_idle(void **state) {
    clf_tiling_request request = image_request(CLF_ROUTE_STAGED, 2 * CLF_MIB, 16);
    request.memory = 4 * CLF_GIB;
    assert_int_equal(clf_tiling_choose(&request).least, 64);
    request.max_steps = 240;
    assert_int_equal(clf_tiling_choose(&request).least, 20);
    request.max_steps = 60;
    assert_int_equal(clf_tiling_choose(&request).least, 16);
}

static void a_few_heavy_work_items_fill_the_lanes_once(void **state) {
    clf_tiling_request request = image_request(CLF_ROUTE_STAGED, 4096, 0);
    request.max_steps = 12000;
    request.enough_steps = 500000;
    clf_tiling tiling = clf_tiling_choose(&request);
    assert_int_equal(tiling.least * tiling.lanes, 12000);
}

static void staging_gets_more_lanes_than_direct_transfer_and_shared_memory_one(void **state) {
    unsigned lanes[CLF_ROUTE_STREAM + 1];
    for (clf_route route = 0; route <= CLF_ROUTE_STREAM; route++) {
        clf_tiling_request request = image_request(route, 65536, 32);
        lanes[route] = clf_tiling_choose(&request).lanes;
    }
    assert_int_equal(lanes[CLF_ROUTE_SHARED], 1);
    assert_in_range(lanes[CLF_ROUTE_DIRECT], 3, lanes[CLF_ROUTE_STAGED] - 1);
}

static void heavy_tiles_are_brief_only_where_lanes_overlap(void **state) {
    clf_tiling_request request = image_request(CLF_ROUTE_STAGED, 32768, 0);
    request.multiple = 64;
    request.enough_steps = 320;
    request.is_heavy = true;
    assert_int_equal(clf_tiling_choose(&request).most, 128);
    request.route = CLF_ROUTE_RESIDENT;
    assert_true(clf_tiling_choose(&request).most >= 8192);
}

static void lanes_are_given_up_for_the_least_steps(void **state) {
    clf_tiling_request request = image_request(CLF_ROUTE_STAGED, 32768, 0);
    request.least_steps = 4096;
    clf_tiling tiling = clf_tiling_choose(&request);
    assert_int_equal(tiling.least, 4096);
    assert_int_equal(tiling.lanes, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_fit_their_limits_whenever_the_smallest_does),
        cmocka_unit_test(a_fixed_tile_is_rounded_up_to_the_grain),
        cmocka_unit_test(a_deep_halo_leaves_no_copying_lane_idle),
        cmocka_unit_test(a_few_heavy_work_items_fill_the_lanes_once),
        cmocka_unit_test(staging_gets_more_lanes_than_direct_transfer_and_shared_memory_one),
        cmocka_unit_test(heavy_tiles_are_brief_only_where_lanes_overlap),
        cmocka_unit_test(lanes_are_given_up_for_the_least_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
