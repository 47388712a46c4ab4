#include "plan/schedule.h"
#include "testing.h"

#define MAX_SEATS 5
#define MAX_STEPS 400

static clf_schedule random_schedule(uint64_t *seed, clf_seat *seats, size_t fixed_grains) {
    clf_schedule schedule = {.seats = seats,
                             .seat_count = (unsigned)pick(seed, 1, MAX_SEATS),
                             .steps = pick(seed, 1, MAX_STEPS),
                             .grain = pick(seed, 1, 4)};
    schedule.fixed_steps = fixed_grains * schedule.grain;
    for (unsigned i = 0; i < schedule.seat_count; i++) {
        size_t least = fixed_grains ? fixed_grains : pick(seed, 1, 8);
        size_t most = fixed_grains ? fixed_grains : pick(seed, least, 40);
        seats[i] = (clf_seat){.tiling = {least * schedule.grain, most * schedule.grain,
                                         pick(seed, 1, 3) * schedule.grain,
                                         (unsigned)pick(seed, 1, 3), pick(seed, 0, 1)},
                              .speed = (double)pick(seed, 1, 1000)};
    }
    return schedule;
}

/* Devices ask and finish at random, the first of them most often. Returns how many had a tile. */
static size_t run_to_end(uint64_t *seed, clf_schedule *schedule) {
    bool issued[MAX_STEPS] = {0};
    size_t total = 0, served = 0;
    for (int turn = 0; total < schedule->steps; turn++) {
        assert_true(turn < 100000);
        unsigned device = pick(seed, 0, 3) ? 0 : (unsigned)pick(seed, 0, schedule->seat_count - 1);
        const clf_seat *seat = &schedule->seats[device];
        if (seat->running && pick(seed, 0, 1))
            clf_schedule_vacate(schedule, device);
        bool first = !seat->served;
        clf_range tile = clf_schedule_claim(schedule, device);
        assert_true(seat->running <= seat->tiling.lanes);
        assert_true(clf_range_size(tile) <= seat->tiling.most);
        assert_int_equal(tile.begin % schedule->grain, 0);
        size_t period = schedule->period;
        if (period && clf_range_size(tile) && tile.begin / period != (tile.end - 1) / period)
            assert_int_equal(tile.begin % period + tile.end % period, 0);
        for (size_t step = tile.begin; step < tile.end; step++) {
            assert_false(issued[step]);
            issued[step] = true;
        }
        total += clf_range_size(tile);
        served += first && clf_range_size(tile);
    }
    assert_int_equal(total, schedule->steps);
    return served;
}

static void every_step_is_issued_once(void **state) {
    uint64_t seed = 4;
    for (int round = 0; round < 3000; round++) {
        clf_seat seats[MAX_SEATS];
        clf_schedule schedule = random_schedule(&seed, seats, 0);
        if (round % 3 == 0) {
            schedule.period = pick(&seed, 1, 10) * schedule.grain;
            schedule.steps = pick(&seed, 1, 10) * schedule.period;
        }
        if (round % 2)
            clf_schedule_divide(&schedule);
        assert_in_range(run_to_end(&seed, &schedule), 1, schedule.seat_count);
    }
}

static void every_device_gets_a_fixed_tile_while_they_last(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        clf_seat seats[MAX_SEATS];
        clf_schedule schedule = random_schedule(&seed, seats, pick(&seed, 1, 60));
        if (round % 2)
            clf_schedule_divide(&schedule);
        size_t tiles = clf_divide_up(schedule.steps, schedule.fixed_steps);
        assert_int_equal(run_to_end(&seed, &schedule), clf_min(tiles, schedule.seat_count));
    }
}

static void shares_follow_speed(void **state) {
    clf_seat seats[] = {{.speed = 3}, {.speed = 0}, {.speed = 1}};
    clf_schedule schedule = {.seats = seats, .seat_count = 3, .steps = 1000, .grain = 1};
    clf_schedule_divide(&schedule);
    assert_int_equal(clf_range_size(seats[0].share), 750);
    assert_int_equal(clf_range_size(seats[1].share), 0);
    assert_int_equal(clf_range_size(seats[2].share), 250);
}

static void too_few_tiles_go_to_the_fastest(void **state) {
    clf_seat seats[] = {{.speed = 1}, {.speed = 5}, {.speed = 2}, {.speed = 2}};
    clf_schedule schedule = {.seats = seats, .seat_count = 4, .steps = 128, .grain = 64};
    clf_schedule_unseat_spares(&schedule);
    for (size_t i = 0; i < COUNT(seats); i++)
        assert_int_equal(seats[i].speed > 0, i == 1 || i == 2);
}

static void no_tile_starts_past_the_window(void **state) {
    clf_seat seat = {.tiling = {10, 10, 1, 8, false}};
    clf_schedule schedule = {
        .seats = &seat, .seat_count = 1, .steps = 99, .grain = 1, .window = 20};
    assert_int_equal(clf_schedule_claim(&schedule, 0).end, 10);
    assert_int_equal(clf_schedule_claim(&schedule, 0).end, 20);
    assert_int_equal(clf_range_size(clf_schedule_claim(&schedule, 0)), 0);
    schedule.committed = 10;
    assert_int_equal(clf_schedule_claim(&schedule, 0).end, 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_is_issued_once),
        cmocka_unit_test(every_device_gets_a_fixed_tile_while_they_last),
        cmocka_unit_test(shares_follow_speed),
        cmocka_unit_test(too_few_tiles_go_to_the_fastest),
        cmocka_unit_test(no_tile_starts_past_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
