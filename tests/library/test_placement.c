/* Which device and queue a job goes to. The clock stands still, but for the time that the fault
 * layer's rules give to calls. */
#include "counter.h"
#include "layer/faults.h"

#define ITEMS COUNTER_ITEMS

#define QUICK_KERNELS "clEnqueueNDRangeKernel takes=1e-5;"

/* No test starts with stored speeds. */
static int set_up(void **state) {
    use_fresh_cache();
    faults_set(QUICK_KERNELS);
    faults_stop_clock();
    return 0;
}

static int tear_down(void **state) {
    faults_set("");
    faults_restart_clock();
    remove_fresh_cache();
    return 0;
}

static void close_fleet(clf_fleet *fleet) {
    faults_restart_clock();
    clf_fleet_release(fleet);
}

static clf_job *submit_ticket(clf_kernel *kernel, clf_array *ticket, size_t items,
                              clf_error **error) {
    clf_launch *launch = clf_launch_new(kernel, 1, &items, error);
    clf_launch_out(launch, "ticket", ticket);
    clf_job *job = clf_submit(launch, error);
    clf_launch_release(launch);
    return job;
}

/* The first device is slow, so other jobs would soon move to the second. */
static void a_kernel_with_state_keeps_its_device_and_its_build(void **state) {
    static const char source[] = "global int count;"
                                 "kernel void k(global int *ticket) {"
                                 "    if (!get_global_id(0)) *ticket = ++count;"
                                 "}";
    faults_set("clEnqueueNDRangeKernel device=0 takes=1;" QUICK_KERNELS);
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_error *error = NULL;
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, "-cl-std=CL2.0", &error);
    clf_array *ticket = clf_array_new(fleet, CLF_I32, 1, (size_t[]){1}, &error);
    for (int32_t expected = 1; expected <= 12; expected++) {
        clf_job *job = submit_ticket(kernel, ticket, 8, &error);
        const int32_t *found = clf_array_read(ticket, &error);
        assert_no_error(error);
        assert_int_equal(*found, expected);
        assert_true(clf_job_usage(job, 0, CLF_USAGE_TILES) == 1);
        clf_job_release(job);
    }
    assert_null(submit_ticket(kernel, ticket, 7, &error));
    assert_error(&error, CLF_ERROR_UNSUPPORTED, "would not see what earlier ones left");
    clf_array_release(ticket);
    clf_kernel_release(kernel);
    close_fleet(fleet);
}

static void a_pinned_job_runs_on_its_device_or_fails(void **state) {
    clf_fleet *fleet = open_fleet("all", true, "");
    counter c = open_counter(fleet);
    for (unsigned i = 0; i < 12; i++) {
        clf_launch_pin(c.launch, (int)i / 3 % 2);
        clf_job *job = clf_submit(c.launch, NULL);
        assert_true(clf_job_wait(job, NULL));
        assert_true(clf_job_usage(job, i / 3 % 2, CLF_USAGE_STEPS) == ITEMS);
        assert_int_equal(finish(fleet, job, CLF_USAGE_BYTES_IN), i % 3 ? 0 : 4 * ITEMS);
    }
    faults_set("clEnqueueNDRangeKernel device=1");
    clf_job *job = clf_submit(c.launch, NULL);
    clf_error *error = NULL;
    clf_job_wait(job, &error);
    faults_set("");
    assert_error(&error, CLF_ERROR_DEVICE, "device 1");
    clf_job_release(job);
    close_counter(c, -1);
    close_fleet(fleet);
}

static void independent_jobs_are_under_way_together(void **state) {
    setenv("CLFLEET_CARDS", "10de 3 nv Card", 1);
    clf_fleet *fleet = open_fleet("all", true, "");
    setenv("CLFLEET_CARDS", "1002 3 amd Card", 1);
    counter counters[4];
    for (size_t i = 0; i < COUNT(counters); i++) {
        warm_up(counters[i] = open_counter(fleet));
        clf_launch_pin(counters[i].launch, 0);
        run_launch(fleet, counters[i].launch, CLF_USAGE_TILES);
    }
    clf_fleet_start_trace(fleet);
    faults_set("clEnqueueNDRangeKernel lasts=1");
    for (size_t i = 0; i < COUNT(counters); i++)
        clf_job_release(clf_submit(counters[i].launch, NULL));
    faults_await(COUNT(counters));
    faults_pass_time(1);
    char *trace = take_trace(fleet);
    faults_set("");
    assert_contains(trace, "express queue 3");
    free(trace);
    for (size_t i = 0; i < COUNT(counters); i++)
        close_counter(counters[i], 22);
    close_fleet(fleet);
}

static void a_job_goes_to_the_device_that_is_not_busy(void **state) {
    clf_fleet *fleet = open_fleet("all", true, "");
    for (int busy = 0; busy < 2; busy++) {
        counter slow = open_counter(fleet), quick = open_counter(fleet);
        clf_launch_release(slow.launch);
        slow.launch = launch_source(
            fleet, "kernel void k(global int *a) { a[get_global_id(0)] += 2; }", ITEMS);
        clf_launch_inout(slow.launch, "a", slow.array);
        clf_launch_pin(slow.launch, busy);
        warm_up(quick);
        /* To fetch it from the busy device would be to wait for that. */
        assert_non_null(clf_array_read(quick.array, NULL));
        faults_set(busy ? "clEnqueueNDRangeKernel device=1 takes=0.3"
                        : "clEnqueueNDRangeKernel device=0 takes=0.3");
        for (int i = 0; i < 4; i++)
            run_launch(fleet, slow.launch, CLF_USAGE_TILES);
        faults_set(busy ? "clEnqueueNDRangeKernel device=1 held"
                        : "clEnqueueNDRangeKernel device=0 held");
        clf_job *long_job = clf_submit(slow.launch, NULL);
        faults_await(1);
        clf_job *job = clf_submit(quick.launch, NULL);
        assert_true(clf_job_wait(job, NULL) && clf_job_usage(job, !busy, CLF_USAGE_STEPS) == ITEMS);
        faults_set(QUICK_KERNELS);
        clf_job_release(job);
        clf_job_release(long_job);
        close_counter(slow, 10);
        close_counter(quick, 21);
    }
    close_fleet(fleet);
}

/* The card is cold, so the first job starts on the CPU, and the card joins it from host memory. */
static void resident_arrays_move_to_a_card_that_first_helped_from_the_host(void **state) {
    /* A card's tiles run side by side, so their ranges must be alike for PoCL: all short. */
    const size_t side = 1024, items = side * side;
    clf_fleet *fleet = open_fleet("all", false, "");
    clf_array *array = clf_array_resident(fleet, CLF_I32, 1, &items, NULL);
    clf_kernel *kernel = clf_kernel_from_source(
        fleet, "kernel void k(global int *a) { a[get_global_id(1) * 1024 + get_global_id(0)]++; }",
        NULL, NULL, NULL);
    clf_launch *launch = clf_launch_new(kernel, 2, (size_t[]){side, side}, NULL);
    clf_kernel_release(kernel);
    clf_launch_inout(launch, "a", array);
    faults_set(
        "clEnqueueNDRangeKernel device=0 takes=1e-5; clEnqueueNDRangeKernel device=1 takes=0.1;"
        "clEnqueueNDRangeKernel device=1 from=2 after=1; clEnqueueReadBuffer device=0 takes=0.5");
    int jobs = 0;
    for (bool is_in_place = false; !is_in_place; jobs++) {
        assert_in_range(jobs, 0, 40);
        clf_job *job = clf_submit(launch, NULL);
        clf_job_wait(job, NULL);
        is_in_place = clf_job_usage(job, 0, CLF_USAGE_STEPS) == (double)side &&
                      clf_job_usage(job, 0, CLF_USAGE_BYTES_IN) == 0;
        clf_job_release(job);
    }
    faults_set("");
    close_counter((counter){fleet, array, launch}, jobs);
    close_fleet(fleet);
}

/* Sharing would shorten these jobs, but would leave the CPU a part of each result. */
static void what_a_faster_card_makes_from_host_memory_stays_on_it(void **state) {
    const size_t items = 8192;
    clf_fleet *fleet = open_fleet("all", false, "");
    clf_array *input = clf_array_new(fleet, CLF_I32, 1, &items, NULL);
    faults_set("clEnqueueNDRangeKernel device=0 takes=0.1;"
               "clEnqueueNDRangeKernel device=1 takes=0.15");
    for (int i = 0; i < 20; i++) {
        clf_array *output = clf_array_resident(fleet, CLF_I32, 1, &items, NULL);
        clf_launch *launch = launch_source(fleet,
                                           "kernel void k(global const int *a, global int *b) {"
                                           "    b[get_global_id(0)] = a[get_global_id(0)]; }",
                                           items);
        clf_launch_in(launch, "a", input);
        clf_launch_out(launch, "b", output);
        clf_launch_pin(launch, i < 16 ? i % 2 : CLF_ANY_DEVICE);
        clf_job *job = clf_submit(launch, NULL);
        assert_true(clf_job_wait(job, NULL));
        assert_true(i < 16 || clf_job_usage(job, 0, CLF_USAGE_STEPS) == (double)items);
        clf_job_release(job);
        clf_launch_release(launch);
        clf_array_release(output);
    }
    faults_set("");
    clf_array_release(input);
    close_fleet(fleet);
}

/* So many jobs come between those on one array that the slow device's record is always old. */
static void one_array_among_many_does_not_stay_on_a_slow_device(void **state) {
    clf_fleet *fleet = open_fleet("all", false, "");
    counter rare = open_counter(fleet), usual = open_counter(fleet);
    faults_set(QUICK_KERNELS "clEnqueueNDRangeKernel device=1 takes=0.1");
    clf_launch_pin(usual.launch, 0);
    clf_launch_pin(rare.launch, 1);
    int rounds = 0;
    for (bool has_left = false; !has_left; rounds++) {
        assert_in_range(rounds, 0, 10);
        for (int i = 0; i < 600; i++)
            run_launch(fleet, usual.launch, CLF_USAGE_TILES);
        clf_job *job = clf_submit(rare.launch, NULL);
        has_left = clf_job_wait(job, NULL) && clf_job_usage(job, 1, CLF_USAGE_STEPS) == 0;
        clf_job_release(job);
        clf_launch_pin(rare.launch, CLF_ANY_DEVICE);
    }
    faults_set("");
    close_counter(rare, rounds);
    close_counter(usual, 600 * rounds);
    close_fleet(fleet);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    /* PoCL chooses the folder of its own cache once, as it starts. */
    count_platforms();
    const struct CMUnitTest tests[] = {
        TEST(a_pinned_job_runs_on_its_device_or_fails),
        TEST(a_kernel_with_state_keeps_its_device_and_its_build),
        TEST(independent_jobs_are_under_way_together),
        TEST(a_job_goes_to_the_device_that_is_not_busy),
        TEST(resident_arrays_move_to_a_card_that_first_helped_from_the_host),
        TEST(what_a_faster_card_makes_from_host_memory_stays_on_it),
        TEST(one_array_among_many_does_not_stay_on_a_slow_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
