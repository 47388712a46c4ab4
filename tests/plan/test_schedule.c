#include "plan/schedule.h"
#include "testing.h"

#define MAX_PARTICIPANTS 5
#define MAX_LANES 3
#define MAX_STEPS 400

typedef struct {
    uint64_t *seed;
    clf_schedule schedule;
    clf_participant participants[MAX_PARTICIPANTS], *listed[MAX_PARTICIPANTS];
    clf_range under_way[MAX_PARTICIPANTS][MAX_LANES];
    bool done[MAX_STEPS];
    double now;
} random_job;

static void make_random(random_job *job, uint64_t *seed, size_t fixed_grains) {
    *job = (random_job){.seed = seed,
                        .schedule = {.participants = job->listed,
                                     .device_count = (unsigned)pick(seed, 1, MAX_PARTICIPANTS),
                                     .steps = pick(seed, 1, MAX_STEPS),
                                     .grain = pick(seed, 1, 4)}};
    size_t grain = job->schedule.grain;
    job->schedule.fixed_steps = fixed_grains * grain;
    for (unsigned i = 0; i < job->schedule.device_count; i++) {
        size_t least = fixed_grains ? fixed_grains : pick(seed, 1, 8);
        size_t most = fixed_grains ? fixed_grains : pick(seed, least, 40);
        job->listed[i] = &job->participants[i];
        job->participants[i] = (clf_participant){
            .state = CLF_PARTICIPANT_CALLED,
            .tiling = {least * grain, most * grain, pick(seed, 1, 3) * grain,
                       (unsigned)pick(seed, 1, MAX_LANES), .serial = pick(seed, 0, 1)},
            .nominal = {(double)pick(seed, 1, 100), 0},
            .displays = !pick(seed, 0, 4),
            .on_host = pick(seed, 0, 1),
            .weight = (double)pick(seed, 1, 1000)};
    }
}

static void take_tile(random_job *job, unsigned device) {
    clf_schedule *schedule = &job->schedule;
    const clf_participant *participant = &job->participants[device];
    clf_range tile = clf_schedule_offer(schedule, device, job->now);
    if (!clf_range_size(tile))
        return;
    assert_true(participant->running < participant->tiling.lanes);
    assert_true(clf_range_size(tile) <= participant->tiling.most && tile.end <= schedule->steps);
    assert_int_equal(tile.begin % schedule->grain, 0);
    size_t period = schedule->period;
    if (period && tile.begin / period != (tile.end - 1) / period)
        assert_int_equal(tile.begin % period + tile.end % period, 0);
    job->under_way[device][participant->running] = tile;
    clf_schedule_issue(schedule, device, tile);
    clf_schedule_begin(schedule, device, tile, job->now);
}

/* The first device never fails. */
static void end_tile(random_job *job, unsigned device, bool may_fail) {
    clf_schedule *schedule = &job->schedule;
    clf_range tile = job->under_way[device][job->participants[device].running - 1];
    if (may_fail && device && !pick(job->seed, 0, 5)) {
        assert_true(clf_schedule_give_back(schedule, device, tile));
        if (pick(job->seed, 0, 1) && clf_schedule_shrink(schedule, device, clf_range_size(tile)))
            return;
        job->participants[device].state = CLF_PARTICIPANT_OUT;
        assert_true(clf_schedule_give_up_share(schedule, device));
        return;
    }
    clf_schedule_end(schedule, device, tile, job->now - 1e-3, job->now);
    for (size_t step = tile.begin; step < tile.end; step++) {
        assert_false(job->done[step]);
        job->done[step] = true;
    }
    schedule->committed += clf_range_size(tile);
}

/* Devices ask and finish at random, the first of them most often. Returns how many had a tile. */
static size_t run_at_random(random_job *job, clf_division division, bool may_fail) {
    clf_schedule *schedule = &job->schedule;
    clf_schedule_open(schedule, division, 0);
    for (int event = 0; schedule->committed < schedule->steps; event++) {
        assert_true(event < 100000);
        job->now += (double)pick(job->seed, 0, 100) * 1e-4;
        unsigned last = schedule->device_count - 1;
        unsigned device = pick(job->seed, 0, 3) ? 0 : (unsigned)pick(job->seed, 0, last);
        clf_participant *participant = &job->participants[device];
        if (clf_schedule_has_only_returned(schedule))
            schedule->division = CLF_PULLED;
        if (clf_schedule_needs(schedule, device, job->now))
            clf_schedule_call(schedule, device, job->now);
        else if (participant->state == CLF_PARTICIPANT_CALLED)
            participant->state = CLF_PARTICIPANT_READY;
        if (participant->running && pick(job->seed, 0, 1))
            end_tile(job, device, may_fail);
        take_tile(job, device);
    }
    assert_int_equal(schedule->committed, schedule->steps);
    assert_int_equal(schedule->left, 0);
    clf_range_set_clear(&schedule->returned);
    size_t served = 0;
    for (unsigned i = 0; i < schedule->device_count; i++)
        served += job->participants[i].issued > 0;
    return served;
}

static void every_step_is_done_once_whatever_fails(void **state) {
    uint64_t seed = 4;
    for (int round = 0; round < 6000; round++) {
        random_job job;
        make_random(&job, &seed, round % 7 ? 0 : pick(&seed, 1, 20));
        clf_schedule *schedule = &job.schedule;
        if (round % 3 == 0) {
            schedule->period = pick(&seed, 1, 10) * schedule->grain;
            schedule->steps = pick(&seed, 1, 10) * schedule->period;
        }
        clf_division division = (clf_division)pick(&seed, CLF_PULLED, CLF_ANCHORED);
        schedule->adapts = !schedule->fixed_steps && pick(&seed, 0, 1) &&
                           (division == CLF_PULLED || division == CLF_ANCHORED);
        if (schedule->device_count > 1 && pick(&seed, 0, 1))
            job.participants[pick(&seed, 0, schedule->device_count - 1)].state =
                CLF_PARTICIPANT_RESERVE;
        assert_in_range(run_at_random(&job, division, round % 2), 1, schedule->device_count);
    }
}

static void every_device_gets_a_fixed_tile_while_they_last(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        random_job job;
        make_random(&job, &seed, pick(&seed, 1, 60));
        size_t tiles = clf_divide_up(job.schedule.steps, job.schedule.fixed_steps);
        assert_int_equal(run_at_random(&job, round % 2 ? CLF_PULLED : CLF_ANCHORED, false),
                         clf_min(tiles, job.schedule.device_count));
    }
}

static void static_shares_follow_weights_whoever_asks_most(void **state) {
    uint64_t seed = 6;
    for (clf_division division = CLF_CYCLIC; division <= CLF_ANCHORED; division++) {
        random_job job;
        do
            make_random(&job, &seed, 0);
        while (job.schedule.device_count != 3 || job.schedule.grain != 1);
        job.schedule.steps = 400;
        job.participants[0].weight = 1;
        job.participants[1].state = CLF_PARTICIPANT_OUT;
        job.participants[2].weight = 3;
        run_at_random(&job, division, false);
        assert_int_equal(job.participants[0].issued, 100);
        assert_int_equal(job.participants[2].issued, 300);
    }
}

static size_t claim(clf_schedule *schedule) {
    clf_range tile = clf_schedule_offer(schedule, 0, 0);
    if (clf_range_size(tile)) {
        clf_schedule_issue(schedule, 0, tile);
        clf_schedule_begin(schedule, 0, tile, 0);
    }
    return tile.end;
}

static void no_new_tile_starts_past_the_lookahead(void **state) {
    clf_participant participant = {.state = CLF_PARTICIPANT_READY,
                                   .tiling = {10, 10, 1, 8, .serial = false}};
    clf_schedule schedule = {.participants = (clf_participant *[]){&participant},
                             .device_count = 1,
                             .steps = 99,
                             .grain = 1,
                             .lookahead = 20};
    clf_schedule_open(&schedule, CLF_PULLED, 0);
    assert_int_equal(claim(&schedule), 10);
    assert_int_equal(claim(&schedule), 20);
    assert_int_equal(claim(&schedule), 0);
    assert_true(clf_schedule_give_back(&schedule, 0, (clf_range){0, 10}));
    assert_int_equal(claim(&schedule), 10);
    schedule.committed = 10;
    assert_int_equal(claim(&schedule), 30);
    clf_range_set_clear(&schedule.returned);
}

static void tiles_shrink_down_to_one_grain_on_one_lane(void **state) {
    clf_participant participant = {.state = CLF_PARTICIPANT_READY,
                                   .tiling = {64, 64, 4, 12, .serial = false}};
    clf_schedule schedule = {.participants = (clf_participant *[]){&participant},
                             .device_count = 1,
                             .steps = 640,
                             .grain = 4};
    int times = 0;
    while (clf_schedule_shrink(&schedule, 0, participant.tiling.most))
        assert_true(++times <= 4);
    assert_int_equal(participant.tiling.most, 4);
    assert_int_equal(participant.tiling.lanes, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_is_done_once_whatever_fails),
        cmocka_unit_test(every_device_gets_a_fixed_tile_while_they_last),
        cmocka_unit_test(static_shares_follow_weights_whoever_asks_most),
        cmocka_unit_test(no_new_tile_starts_past_the_lookahead),
        cmocka_unit_test(tiles_shrink_down_to_one_grain_on_one_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
