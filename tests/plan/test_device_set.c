/* The choice of devices over a run of jobs. No time here is a real one. */
#include "plan/device_set.h"
#include "plan/recent_times.h"
#include "plan/resident_shares.h"
#include "plan/traits.h"
#include "testing.h"

#define TOGETHER 2
#define MOST_DEVICES 3

/* What the scheduler sees of a job that is being placed. */
typedef struct {
    clf_participant devices[MOST_DEVICES], *listed[MOST_DEVICES];
    clf_schedule schedule;
} placing;

/* Makes the first `count` devices eligible, and returns their schedule. */
static clf_schedule *schedule_of(placing *p, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        p->listed[i] = &p->devices[i];
        p->devices[i].state = CLF_PARTICIPANT_RESERVE;
        p->devices[i].prospects.eligible = true;
    }
    p->schedule = (clf_schedule){.participants = p->listed, .device_count = count};
    return &p->schedule;
}

static bool is_chosen(const placing *p, unsigned device) {
    return clf_participant_is_active(&p->devices[device]);
}

/* An entry of a performance model. */
typedef struct {
    clf_recent_times times;
    unsigned last_job;
} entry;

static void record(entry *e, unsigned job, double seconds) {
    clf_recent_times_add(&e->times, seconds);
    e->last_job = job;
}

static clf_estimate recall(const entry *e, unsigned job) {
    return (clf_estimate){.seconds = clf_recent_times_median(&e->times),
                          .latest = e->times.samples[0],
                          .runs = e->times.runs,
                          .all_runs = e->times.runs,
                          .jobs_since = job - e->last_job};
}

/* A GPU and a CPU: the seconds that each really takes alone, and that the two take together. */
typedef struct {
    double seconds[3], link;
    double starved;    /* If not 0, the time that the CPU seems to need, beside the GPU. */
    bool has_two_gpus; /* The CPU is a GPU too, which is guessed to be as slow. */
    entry sets[3], busy[2];
    unsigned jobs;
} machine;

/* Returns the job's device, or TOGETHER. */
static unsigned run_job(machine *m) {
    placing p;
    unsigned job = ++m->jobs;
    for (unsigned i = 0; i < 2; i++)
        p.devices[i] = (clf_participant){
            .nominal = {i ? 1 : 100, m->link},
            .is_gpu = !i || m->has_two_gpus,
            .prospects = {.busy = recall(&m->busy[i], job), .alone = recall(&m->sets[i], job)}};
    double promised = clf_device_set_propose(schedule_of(&p, 2), SIZE_MAX);
    clf_device_set_decide(&p.schedule, promised, recall(&m->sets[TOGETHER], job));
    unsigned choice = is_chosen(&p, 0) && is_chosen(&p, 1) ? TOGETHER : is_chosen(&p, 1);
    /* The first run of anything is slow. In a shared job, each is hindered as much as the other. */
    double factor = m->sets[choice].times.runs ? 1 : 5;
    record(&m->sets[choice], job, factor * m->seconds[choice]);
    if (choice == TOGETHER)
        factor *= m->seconds[TOGETHER] * (1 / m->seconds[0] + 1 / m->seconds[1]);
    for (unsigned i = 0; i < 2; i++)
        if (is_chosen(&p, i))
            record(&m->busy[i], job,
                   i && choice == TOGETHER && m->starved > 0 ? m->starved : factor * m->seconds[i]);
    return choice;
}

/* Returns how many of `jobs` had that choice. */
static unsigned count_choices(machine *m, unsigned jobs, unsigned choice) {
    unsigned count = 0;
    for (unsigned i = 0; i < jobs; i++)
        count += run_job(m) == choice;
    return count;
}

static void the_best_device_set_is_found_in_a_few_jobs_and_kept(void **state) {
    static const struct {
        machine m;
        unsigned best;
    } cases[] = {
        {{.seconds = {0.040, 0.040, 0.022}, .link = 0.02}, TOGETHER},
        {{.seconds = {0.040, 0.030, 0.045}, .link = 0.02}, 1},
        {{.seconds = {0.026, 0.040, 0.035}, .link = 0.02}, 0},
        {{.seconds = {300e-6, 100e-6, 400e-6}, .link = 40e-6}, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        machine m = cases[i].m;
        count_choices(&m, 8, 0);
        assert_in_range(count_choices(&m, 100, cases[i].best), 92, 100);
    }
}

static void a_cpu_is_never_tried_on_heavy_arithmetic(void **state) {
    machine m = {.seconds = {0.2, 200, 1}, .link = 1e-4};
    assert_int_equal(count_choices(&m, 100, 0), 100);
}

static void a_cpu_that_other_devices_starve_is_soon_tried_alone(void **state) {
    machine m = {.seconds = {0.063, 0.038, 0.066}, .link = 0.0143, .starved = 0.95};
    assert_in_range(count_choices(&m, 8, 1), 2, 8);
    assert_in_range(count_choices(&m, 100, 1), 92, 100);
}

static void a_cpu_that_seems_far_slower_is_tried_alone_in_the_end(void **state) {
    machine m = {.seconds = {0.018, 0.009, 0.019}, .link = 0.0036, .starved = 0.8};
    assert_int_equal(count_choices(&m, 15, 1), 0);
    count_choices(&m, 80, 1);
    assert_in_range(count_choices(&m, 100, 1), 95, 100);
}

static void a_cpu_that_is_really_that_slow_is_tried_alone_twice(void **state) {
    static const double slow[] = {0.3, 0.8};
    for (size_t i = 0; i < COUNT(slow); i++) {
        machine m = {.seconds = {0.018, slow[i], 0.019}, .link = 0.0036, .starved = slow[i]};
        assert_int_equal(count_choices(&m, 400, 1), 2);
    }
}

static void a_gpu_that_is_guessed_to_be_slow_is_measured(void **state) {
    machine fast = {.seconds = {0.2, 0.1, 0.3}, .link = 1e-4, .has_two_gpus = true};
    assert_in_range(count_choices(&fast, 140, 1), 2, 140);
    assert_in_range(count_choices(&fast, 100, 1), 95, 100);
    machine slow = {.seconds = {0.2, 20, 0.3}, .link = 1e-4, .has_two_gpus = true};
    assert_int_equal(count_choices(&slow, 30, 1), 0);
    assert_int_equal(count_choices(&slow, 1000, 1), 2);
}

/* Two GPUs, and the resident arrays of a run of jobs. */
typedef struct {
    double peaks[2];
    double seconds[2]; /* That each would take for a whole job, at present. */
    double moving;
    entry busy[2];
    double weights[2], regret;
    unsigned jobs, moves;
} resident_run;

static double second_share(const resident_run *r) {
    return r->weights[1] / (r->weights[0] + r->weights[1]);
}

static void run_resident_jobs(resident_run *r, unsigned jobs) {
    for (unsigned end = r->jobs + jobs; r->jobs < end; r->jobs++) {
        placing p;
        for (unsigned i = 0; i < 2; i++)
            p.devices[i] = (clf_participant){.nominal = {r->peaks[i], 1e-5},
                                             .is_gpu = true,
                                             .prospects.busy = recall(&r->busy[i], r->jobs),
                                             .weight = r->weights[i]};
        clf_resident_shares_choose(schedule_of(&p, 2), SIZE_MAX, r->moving, &r->regret);
        r->moves += r->weights[0] + r->weights[1] > 0 && r->weights[1] != p.devices[1].weight;
        for (unsigned i = 0; i < 2; i++) {
            r->weights[i] = p.devices[i].weight;
            assert_int_equal(is_chosen(&p, i), r->weights[i] > 0);
            if (is_chosen(&p, i))
                record(&r->busy[i], r->jobs, r->seconds[i]);
        }
    }
}

static void resident_data_visits_a_gpu_that_is_guessed_to_be_slow(void **state) {
    resident_run fast = {.peaks = {64, 1}, .seconds = {0.02, 0.01}, .moving = 0.05}, slow = fast;
    run_resident_jobs(&fast, 500);
    assert_true(second_share(&fast) == 0);
    run_resident_jobs(&fast, 600);
    assert_true(second_share(&fast) > 0.5);

    slow.seconds[1] = 1;
    run_resident_jobs(&slow, 5000);
    assert_true(second_share(&slow) == 0);
    assert_int_equal(slow.busy[1].times.runs, CLF_LEAST_RUNS);
}

static void resident_data_stays_through_a_slow_spell_and_follows_a_lasting_change(void **state) {
    resident_run r = {.peaks = {1, 1}, .seconds = {0.01, 0.01}, .moving = 0.1};
    for (int spell = 0; spell < 10; spell++) {
        r.seconds[1] = 0.02;
        run_resident_jobs(&r, 20);
        r.seconds[1] = 0.01;
        run_resident_jobs(&r, 20);
    }
    assert_int_equal(r.moves, 0);

    r.seconds[1] = 0.02;
    run_resident_jobs(&r, 400);
    assert_int_equal(r.moves, 1);
    assert_float_equal(second_share(&r), 1.0 / 3, 1e-6);
}

static void new_arrays_are_shared_equally_only_by_twins(void **state) {
    static const struct {
        double peak, seconds, share; /* Of the second GPU. */
    } cases[] = {{1, 0.015, 0.5}, {1.01, 0.015, 0.4}, {1, 0.03, 0.25}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        resident_run r = {
            .peaks = {1, cases[i].peak}, .seconds = {0.01, cases[i].seconds}, .moving = 0.1};
        run_resident_jobs(&r, 5);
        r.weights[0] = r.weights[1] = 0;
        run_resident_jobs(&r, 1);
        assert_float_equal(second_share(&r), cases[i].share, 1e-6);
    }
}

static void a_gpu_that_has_not_been_measured_is_worth_starting(void **state) {
    clf_participant slow = {.state = CLF_PARTICIPANT_RESERVE,
                            .prospects = {.eligible = true, .seconds = 1}};
    assert_false(clf_device_set_misses(&slow, 0.01));
    slow.is_gpu = true;
    assert_true(clf_device_set_misses(&slow, 0.01));
    slow.prospects.busy.all_runs = CLF_LEAST_RUNS;
    assert_false(clf_device_set_misses(&slow, 0.01));
}

/* In TFLOP/s of f32, at two operations for each lane and cycle. */
static void peaks_are_in_proportion_to_what_gpus_can_do(void **state) {
    static const struct {
        clf_traits traits;
        double teraflops;
    } gpus[] = {
        /* Arc A770, UHD 630 and Arc B580. */
        {{.compute_units = 512, .megahertz = 2400, .simd_width = 64, .eu_width = 8}, 19.7},
        {{.compute_units = 24, .megahertz = 1150, .simd_width = 64, .eu_width = 8}, 0.44},
        {{.compute_units = 160, .megahertz = 2670, .simd_width = 64, .eu_width = 16}, 13.7},
        /* RX 6600, whose compute units ROCm counts in pairs, Vega 64 and RTX 4090. */
        {{.compute_units = 14, .megahertz = 2491, .simd_width = 32}, 8.9},
        {{.compute_units = 64, .megahertz = 1546, .simd_width = 64}, 12.7},
        {{.compute_units = 128, .megahertz = 2520, .simd_width = 32}, 82.6},
    };
    for (size_t i = 0; i < COUNT(gpus); i++) {
        clf_traits traits = gpus[i].traits;
        traits.kind = CLF_DEVICE_GPU;
        double percent = 100 * 2e-6 * clf_traits_peak(&traits) / gpus[i].teraflops;
        assert_in_range((unsigned)percent, 98, 102);
    }
}

static void a_close_loser_that_has_got_faster_takes_over(void **state) {
    machine m = {.seconds = {0.030, 0.040, 0.035}, .link = 0.02};
    count_choices(&m, 10, 0);
    m.seconds[1] = 0.020;
    count_choices(&m, 150, 0);
    assert_in_range(count_choices(&m, 100, 1), 95, 100);
}

static void a_first_job_starts_on_what_is_soon_ready(void **state) {
    placing p = {.devices = {{.nominal = {100, 0}, .start = 0.3},
                             {.nominal = {1, 0}, .start = 0.02},
                             {.nominal = {2, 0}, .start = 0.02}}};
    for (size_t most = 1; most <= 2; most++) {
        assert_true(clf_device_set_propose(schedule_of(&p, 3), most) == 0);
        assert_false(is_chosen(&p, 0));
        assert_int_equal(is_chosen(&p, 1), most == 2);
        assert_true(is_chosen(&p, 2));
    }
}

static clf_estimate steady(double seconds, unsigned runs) {
    return (clf_estimate){.seconds = seconds, .latest = seconds, .runs = runs, .all_runs = runs};
}

static void resident_data_moves_only_once_staying_has_cost_as_much(void **state) {
    placing p = {.devices = {{.nominal = {1, 0}, .prospects.busy = steady(0.010, 5), .weight = 1},
                             {.nominal = {1, 0}, .weight = 1}}};
    clf_schedule *schedule = schedule_of(&p, 2);
    double regret = 0;
    /* Neither a small difference nor a single slow run is a reason to move. */
    const clf_estimate harmless[] = {steady(0.011, 5), steady(0.1, 1)};
    for (size_t i = 0; i < COUNT(harmless); i++) {
        for (int job = 0; job < 100; job++) {
            p.devices[1].prospects.busy = harmless[i];
            clf_resident_shares_choose(schedule, SIZE_MAX, 0.1, &regret);
        }
        assert_true(p.devices[0].weight == 1 && p.devices[1].weight == 1);
    }

    p.devices[1].prospects.busy = steady(0.1, 2);
    int jobs = 0;
    for (; is_chosen(&p, 1) && jobs < 100; jobs++)
        clf_resident_shares_choose(schedule, SIZE_MAX, 0.1, &regret);
    assert_int_equal(jobs, 3);
    assert_true(is_chosen(&p, 0) && p.devices[1].weight == 0);
}

static void one_slow_run_does_not_keep_a_job_behind_a_long_one(void **state) {
    for (unsigned runs = 2; runs <= 10; runs += 8) {
        clf_estimate idle = steady(1e-4, 10);
        clf_estimate doubted = {
            .seconds = 1e-4, .latest = 4e-3, .runs = 1, .all_runs = runs, .jobs_since = 1};
        idle.jobs_since = 11;
        placing p = {
            .devices = {
                {.nominal = {1, 0}, .prospects.busy = idle},
                {.nominal = {1, 0}, .prospects = {.busy = doubted, .delay = 0.6}, .weight = 1}}};
        clf_resident_shares_choose(schedule_of(&p, 2), SIZE_MAX, 0, &(double){0});
        assert_int_equal(is_chosen(&p, 0), runs == 10);
    }
}

static void recent_times_ignore_an_outlier_and_follow_a_change(void **state) {
    static const double samples[] = {8, 1, 2, 64, 2, 16, 16}, values[] = {8, 1, 2, 2, 2, 2, 16};
    clf_recent_times times = {0};
    for (size_t i = 0; i < COUNT(samples); i++) {
        clf_recent_times_add(&times, samples[i]);
        assert_true(clf_recent_times_median(&times) == values[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_device_set_is_found_in_a_few_jobs_and_kept),
        cmocka_unit_test(a_cpu_is_never_tried_on_heavy_arithmetic),
        cmocka_unit_test(a_cpu_that_other_devices_starve_is_soon_tried_alone),
        cmocka_unit_test(a_cpu_that_seems_far_slower_is_tried_alone_in_the_end),
        cmocka_unit_test(a_cpu_that_is_really_that_slow_is_tried_alone_twice),
        cmocka_unit_test(a_gpu_that_is_guessed_to_be_slow_is_measured),
        cmocka_unit_test(resident_data_visits_a_gpu_that_is_guessed_to_be_slow),
        cmocka_unit_test(resident_data_stays_through_a_slow_spell_and_follows_a_lasting_change),
        cmocka_unit_test(new_arrays_are_shared_equally_only_by_twins),
        cmocka_unit_test(a_gpu_that_has_not_been_measured_is_worth_starting),
        cmocka_unit_test(peaks_are_in_proportion_to_what_gpus_can_do),
        cmocka_unit_test(a_close_loser_that_has_got_faster_takes_over),
        cmocka_unit_test(a_first_job_starts_on_what_is_soon_ready),
        cmocka_unit_test(resident_data_moves_only_once_staying_has_cost_as_much),
        cmocka_unit_test(one_slow_run_does_not_keep_a_job_behind_a_long_one),
        cmocka_unit_test(recent_times_ignore_an_outlier_and_follow_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
