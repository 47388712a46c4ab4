/* The adaptive scheduler, on simulated devices. No time here is a real one. */
#include "plan/sizing.h"
#include "simulation.h"

#include <math.h>

#define assert_at_most(value, limit)                                                               \
    do {                                                                                           \
        double actual = (value);                                                                   \
        if (!(actual <= (limit)))                                                                  \
            fail_msg("%s is %g, past %g", #value, actual, (double)(limit));                        \
    } while (0)

static simulation pair(simulated_device first, simulated_device second) {
    return (simulation){2, {first, second}, EVEN, 100000, 1};
}

static void any_fleet_is_kept_busy(void **state) {
    uint64_t seed = 7;
    for (int round = 0; round < 90; round++) {
        unsigned count = (unsigned)pick(&seed, 2, round % 5 ? 8 : MAX_SIMULATED);
        double spread = pow(10, (double)pick(&seed, 0, 3));
        simulation s = random_simulation(&seed, count, spread, (cost_profile)(round % PROFILES));
        for (unsigned i = 0; i < count; i++)
            s.devices[i].is_known = round % 2;
        assert_at_most(simulate(&s) / ideal_seconds(&s), 1 / 0.95);
    }
}

static void tiles_shrink_toward_the_end(void **state) {
    simulation s = pair((simulated_device){.alone = 1}, (simulated_device){.alone = 2});
    simulate(&s);
    for (int i = 0; i < 2; i++) {
        assert_true(s.devices[i].last * 8 < s.devices[i].largest);
        assert_in_range(s.devices[i].tiles, 10, 150);
    }
}

static void a_device_that_would_finish_last_gets_nothing(void **state) {
    simulation s = pair((simulated_device){.alone = 200, .is_known = true},
                        (simulated_device){.alone = 1, .is_known = true});
    s.least = s.steps / 25;
    assert_at_most(simulate(&s), 1.01);
    assert_int_equal(s.devices[0].tiles, 0);
}

static void a_device_that_slows_down_is_given_less(void **state) {
    for (int tenth = 1; tenth < 10; tenth++) {
        double when = tenth / 10.0, best = when + (1 - when) * 2 / (1 + 1 / 4.0);
        simulation s = pair((simulated_device){.alone = 2, .is_known = tenth % 2},
                            (simulated_device){.alone = 2, .slows_at = when, .slows_by = 4});
        assert_at_most(simulate(&s), best / 0.97);
    }
}

static void a_slow_start_is_made_only_for_a_job_that_outlasts_it(void **state) {
    const simulated_device gpu = {.alone = 0.1, .lanes = 4, .start = 0.3, .in_reserve = true};
    simulation small = pair((simulated_device){.alone = 0.2}, gpu);
    assert_at_most(simulate(&small), 0.205);
    assert_false(small.devices[1].started);
    simulation large = pair((simulated_device){.alone = 10}, gpu);
    assert_at_most(simulate(&large), 0.55);
}

static void a_reserve_takes_over_from_a_driver_that_does_not_start(void **state) {
    simulation s = pair((simulated_device){.alone = 0.01, .start = 60},
                        (simulated_device){.alone = 0.1, .start = 0.2, .in_reserve = true});
    assert_at_most(simulate(&s), 0.4);
}

static void a_cpu_that_starves_a_gpu_is_paused_and_one_that_helps_is_not(void **state) {
    const simulated_device cpu = {.alone = 100, .on_host = true};
    simulation starved = pair(cpu, (simulated_device){.alone = 20, .lanes = 4, .contended_by = 2});
    assert_at_most(simulate(&starved), 20 * 1.05);
    simulation helped = pair(cpu, (simulated_device){.alone = 20, .lanes = 4});
    assert_at_most(simulate(&helped), ideal_seconds(&helped) / 0.97);
}

static void tiles_are_short_on_a_gpu_that_drives_a_display(void **state) {
    for (int variant = 0; variant < 4 * PROFILES; variant++) {
        simulation s = pair((simulated_device){.alone = 5,
                                               .lanes = variant % 2 ? 12 : 0,
                                               .is_known = variant / 2 % 2,
                                               .displays = true},
                            (simulated_device){.alone = 20});
        s.profile = (cost_profile)(variant / 4);
        s.least = 1000;
        assert_at_most(simulate(&s), ideal_seconds(&s) / 0.9);
        /* A sharp rise in cost can't be foreseen. */
        assert_at_most((double)s.devices[0].long_tiles,
                       s.profile == EVEN ? 0 : 0.02 * (double)s.devices[0].tiles);
    }
}

static void no_tile_of_a_long_job_takes_much_over_a_second(void **state) {
    simulation s = {1, {{.alone = 300}}, EVEN, 100000, 1};
    assert_at_most(simulate(&s), 300 * 1.001);
    assert_at_most(s.devices[0].longest, 1.1 * CLF_TILE_SECONDS);
}

static void tiles_grow_when_their_time_is_all_the_drivers(void **state) {
    for (unsigned lanes = 0; lanes <= 12; lanes += 3) {
        simulation s = {1, {{.alone = 0.01, .lanes = lanes, .overhead = 0.7}}, EVEN, 100000, 100};
        simulate(&s);
        assert_at_most((double)s.devices[0].tiles, 12 * (lanes + 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_fleet_is_kept_busy),
        cmocka_unit_test(tiles_shrink_toward_the_end),
        cmocka_unit_test(a_device_that_would_finish_last_gets_nothing),
        cmocka_unit_test(a_device_that_slows_down_is_given_less),
        cmocka_unit_test(a_slow_start_is_made_only_for_a_job_that_outlasts_it),
        cmocka_unit_test(a_reserve_takes_over_from_a_driver_that_does_not_start),
        cmocka_unit_test(a_cpu_that_starves_a_gpu_is_paused_and_one_that_helps_is_not),
        cmocka_unit_test(tiles_are_short_on_a_gpu_that_drives_a_display),
        cmocka_unit_test(no_tile_of_a_long_job_takes_much_over_a_second),
        cmocka_unit_test(tiles_grow_when_their_time_is_all_the_drivers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
