/* The choice of devices over a run of jobs. No time here is a real one. */
#include "plan/device_set.h"
#include "plan/recent_times.h"
#include "plan/traits.h"
#include "testing.h"

#define TOGETHER 2

/* A GPU and a CPU: the seconds that each really takes alone, and that the two take together. */
typedef struct {
    double seconds[3], link;
    double starved;    /* If not 0, the CPU's pace beside the GPU. */
    bool has_two_gpus; /* The CPU is a GPU too, which is guessed to be as slow. */
    clf_recent_times records[3], paces[2];
    unsigned last[3], turn;
} machine;

static clf_estimate recall(const machine *m, const clf_recent_times *record, unsigned last) {
    return (clf_estimate){clf_recent_times_median(record), record->runs, m->turn - last,
                          record->samples[0], record->runs};
}

static unsigned run_job(machine *m) {
    clf_candidate candidates[2];
    m->turn++;
    for (unsigned i = 0; i < 2; i++)
        candidates[i] = (clf_candidate){.able = true,
                                        .nominal = {i ? 1 : 100, m->link},
                                        .pace = recall(m, &m->paces[i], m->turn),
                                        .alone = recall(m, &m->records[i], m->last[i]),
                                        .is_gpu = !i || m->has_two_gpus};
    double promised = clf_device_set_propose(candidates, 2, SIZE_MAX);
    clf_device_set_decide(candidates, 2, promised,
                          recall(m, &m->records[TOGETHER], m->last[TOGETHER]));
    unsigned choice =
        candidates[0].chosen && candidates[1].chosen ? TOGETHER : candidates[1].chosen;
    /* The first run of anything is slow. In a shared job, each is hindered as much as the other. */
    double factor = m->records[choice].runs ? 1 : 5;
    clf_recent_times_add(&m->records[choice], factor * m->seconds[choice]);
    if (choice == TOGETHER)
        factor *= m->seconds[TOGETHER] * (1 / m->seconds[0] + 1 / m->seconds[1]);
    for (unsigned i = 0; i < 2; i++)
        if (candidates[i].chosen)
            clf_recent_times_add(&m->paces[i], i && choice == TOGETHER && m->starved > 0
                                                   ? m->starved
                                                   : factor * m->seconds[i]);
    m->last[choice] = m->turn;
    return choice;
}

/* Returns how many of `jobs` had that choice. */
static unsigned count_choices(machine *m, unsigned jobs, unsigned choice) {
    unsigned count = 0;
    for (unsigned i = 0; i < jobs; i++)
        count += run_job(m) == choice;
    return count;
}

static void the_best_line_up_is_found_in_a_few_jobs_and_kept(void **state) {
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
    static const double paces[] = {0.3, 0.8};
    for (size_t i = 0; i < COUNT(paces); i++) {
        machine m = {.seconds = {0.018, paces[i], 0.019}, .link = 0.0036, .starved = paces[i]};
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

/* Returns the part of the data that the second GPU has after `jobs`, and counts those that it ran.
 */
static double share_after(int jobs, const double *seconds, unsigned *runs) {
    clf_recent_times paces[2] = {0};
    double weights[2] = {0}, regret = 0;
    int last[2] = {0};
    for (int job = 0; job < jobs; job++) {
        clf_candidate candidates[2];
        for (unsigned i = 0; i < 2; i++)
            candidates[i] = (clf_candidate){.able = true,
                                            .is_gpu = true,
                                            .nominal = {i ? 1 : 64, 1e-5},
                                            .pace = {clf_recent_times_median(&paces[i]),
                                                     paces[i].runs, (unsigned)(job - last[i]),
                                                     paces[i].samples[0], paces[i].runs}};
        clf_device_set_divide(candidates, 2, SIZE_MAX, 0.05, weights, &regret);
        for (unsigned i = 0; i < 2; i++) {
            if (candidates[i].chosen) {
                clf_recent_times_add(&paces[i], seconds[i]);
                last[i] = job;
            }
        }
    }
    *runs = paces[1].runs;
    return weights[1] / (weights[0] + weights[1]);
}

static void resident_data_visits_a_gpu_that_is_guessed_to_be_slow(void **state) {
    unsigned runs;
    assert_true(share_after(500, (double[]){0.02, 0.01}, &runs) == 0);
    assert_true(share_after(1100, (double[]){0.02, 0.01}, &runs) > 0.5);
    assert_true(share_after(5000, (double[]){0.02, 1}, &runs) == 0);
    assert_int_equal(runs, CLF_TRIALS);
}

static void a_gpu_that_has_not_been_measured_is_worth_starting(void **state) {
    clf_candidate slow = {.able = true, .seconds = 1};
    assert_false(clf_device_set_misses(&slow, 0.01));
    slow.is_gpu = true;
    assert_true(clf_device_set_misses(&slow, 0.01));
    slow.pace.timed = CLF_TRIALS;
    assert_false(clf_device_set_misses(&slow, 0.01));
}

/* In TFLOP/s of f32, at two operations for each lane and cycle. */
static void peaks_are_in_proportion_to_what_gpus_can_do(void **state) {
    static const struct {
        clf_traits traits;
        double teraflops;
    } gpus[] = {
        /* Arc A770, UHD 630 and Arc B580. */
        {{.compute_units = 512, .megahertz = 2400, .simd_width = 64, .eu_lanes = 8}, 19.7},
        {{.compute_units = 24, .megahertz = 1150, .simd_width = 64, .eu_lanes = 8}, 0.44},
        {{.compute_units = 160, .megahertz = 2670, .simd_width = 64, .eu_lanes = 16}, 13.7},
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
    clf_candidate candidates[] = {{.able = true, .nominal = {100, 0}, .start = 0.3},
                                  {.able = true, .nominal = {1, 0}, .start = 0.02},
                                  {.able = true, .nominal = {2, 0}, .start = 0.02}};
    for (size_t most = 1; most <= 2; most++) {
        assert_true(clf_device_set_propose(candidates, 3, most) == 0);
        assert_false(candidates[0].chosen);
        assert_int_equal(candidates[1].chosen, most == 2);
        assert_true(candidates[2].chosen);
    }
}

static void resident_data_moves_only_once_staying_has_cost_as_much(void **state) {
    clf_candidate candidates[] = {
        {.able = true, .nominal = {1, 0}, .pace = {0.010, 5, .timed = 5}},
        {.able = true, .nominal = {1, 0}, .pace = {0.011, 5, .timed = 5}}};
    double weights[] = {1, 1}, regret = 0;
    for (int job = 0; job < 100; job++)
        clf_device_set_divide(candidates, 2, SIZE_MAX, 0.1, weights, &regret);
    assert_true(weights[0] == 1 && weights[1] == 1);

    for (int job = 0; job < 100; job++) {
        candidates[1].pace = (clf_estimate){0.1, 1, 0, 0.1, 1};
        clf_device_set_divide(candidates, 2, SIZE_MAX, 0.1, weights, &regret);
    }
    assert_true(weights[0] == 1 && weights[1] == 1);

    candidates[1].pace.runs = candidates[1].pace.timed = 2;
    int jobs = 0;
    for (; candidates[1].chosen && jobs < 100; jobs++)
        clf_device_set_divide(candidates, 2, SIZE_MAX, 0.1, weights, &regret);
    assert_int_equal(jobs, 3);
    assert_true(candidates[0].chosen && weights[1] == 0);
}

static void one_slow_run_does_not_keep_a_job_behind_a_long_one(void **state) {
    for (unsigned timed = 2; timed <= 10; timed += 8) {
        clf_candidate candidates[] = {
            {.able = true, .nominal = {1, 0}, .pace = {1e-4, 10, 11, 1e-4, 10}},
            {.able = true, .nominal = {1, 0}, .pace = {1e-4, 1, 1, 4e-3, timed}, .start = 0.6}};
        clf_device_set_divide(candidates, 2, SIZE_MAX, 0, (double[]){0, 1}, &(double){0});
        assert_int_equal(candidates[0].chosen, timed == 10);
    }
}

static void a_record_ignores_an_outlier_and_follows_a_change(void **state) {
    static const double samples[] = {8, 1, 2, 64, 2, 16, 16}, values[] = {8, 1, 2, 2, 2, 2, 16};
    clf_recent_times record = {0};
    for (size_t i = 0; i < COUNT(samples); i++) {
        clf_recent_times_add(&record, samples[i]);
        assert_true(clf_recent_times_median(&record) == values[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_line_up_is_found_in_a_few_jobs_and_kept),
        cmocka_unit_test(a_cpu_is_never_tried_on_heavy_arithmetic),
        cmocka_unit_test(a_cpu_that_other_devices_starve_is_soon_tried_alone),
        cmocka_unit_test(a_cpu_that_seems_far_slower_is_tried_alone_in_the_end),
        cmocka_unit_test(a_cpu_that_is_really_that_slow_is_tried_alone_twice),
        cmocka_unit_test(a_gpu_that_is_guessed_to_be_slow_is_measured),
        cmocka_unit_test(resident_data_visits_a_gpu_that_is_guessed_to_be_slow),
        cmocka_unit_test(a_gpu_that_has_not_been_measured_is_worth_starting),
        cmocka_unit_test(peaks_are_in_proportion_to_what_gpus_can_do),
        cmocka_unit_test(a_close_loser_that_has_got_faster_takes_over),
        cmocka_unit_test(a_first_job_starts_on_what_is_soon_ready),
        cmocka_unit_test(resident_data_moves_only_once_staying_has_cost_as_much),
        cmocka_unit_test(one_slow_run_does_not_keep_a_job_behind_a_long_one),
        cmocka_unit_test(a_record_ignores_an_outlier_and_follows_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
