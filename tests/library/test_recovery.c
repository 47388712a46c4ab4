/* Devices that fail or are slow, and jobs that are cancelled. Device 0 passes for a card. */
#include "layer/faults.h"
#include "workload.h"

#include <semaphore.h>
#include <time.h>

#define ITEMS WORKLOAD_ITEMS

static int set_up(void **state) {
    faults_restart_clock();
    faults_set("");
    return setenv("CLFLEET_FORCE_COPY", "1", 1);
}

static int tear_down(void **state) {
    return faults_read().alive != 0;
}

static void run_with(const char *rules, workload *w) {
    faults_set(rules);
    run_workload(w);
    assert_true(faults_read().fired);
}

static void work_moves_from_a_device_that_fails_however_it_is_shared(void **state) {
    static const char *const rules[] = {"clCreateContext device=1", "clBuildProgram device=1",
                                        "clEnqueueNDRangeKernel device=1",
                                        "clEnqueueWriteBuffer device=1 late"};
    for (size_t i = 0; i < COUNT(rules); i++) {
        for (keeping kept = WRAPPED; kept < KEEPINGS; kept++) {
            workload w = {"all", kept, .policy = CLF_SCHEDULE_STATIC};
            run_with(rules[i], &w);
            assert_no_error(w.error);
            assert_contains(w.warning, "device 1 (");
            assert_int_equal(w.steps[0], ITEMS);
        }
    }
}

static void a_reserve_takes_over_when_the_only_device_at_work_fails(void **state) {
    for (keeping kept = WRAPPED; kept < KEEPINGS; kept++) {
        workload w = {"all", kept, .tile = ITEMS};
        run_with("clEnqueueNDRangeKernel at=1", &w);
        assert_no_error(w.error);
        assert_int_equal(w.failures, 1);
        assert_contains(w.warning, "could not launch a kernel: CL_OUT_OF_RESOURCES (-5); its work");
    }
}

static void a_failure_to_allocate_first_tries_smaller_tiles(void **state) {
    static const char *const rules[] = {"clCreateBuffer over=2000",
                                        "clEnqueueWriteBuffer over=2000 status=-4"};
    for (size_t i = 0; i < COUNT(rules) * KEEPINGS; i++) {
        workload w = {"0", (keeping)(i % KEEPINGS), .policy = CLF_SCHEDULE_ADAPTIVE};
        run_with(rules[i / KEEPINGS], &w);
        assert_no_error(w.error);
        assert_contains(w.warning, i == RESIDENT ? "stays in host memory" : "smaller tiles");
    }
}

static void with_no_device_left_the_job_fails_with_the_cause(void **state) {
    for (keeping kept = WRAPPED; kept < KEEPINGS; kept++) {
        workload w = {"all", kept, .tile = 64};
        run_with("clEnqueueNDRangeKernel from=20", &w);
        assert_error(&w.error, CLF_ERROR_DEVICE, "could not launch a kernel");
        workload starved = {"all", kept, .tile = 64};
        run_with("clCreateBuffer", &starved);
        assert_error(&starved.error, CLF_ERROR_MEMORY, "could not allocate memory");
    }
}

static clf_launch *increment(clf_fleet *fleet, clf_array *array, size_t tile) {
    clf_launch *launch = launch_increment(fleet, array, ITEMS);
    clf_launch_tile(launch, tile);
    return launch;
}

static void assert_all(clf_array *array, int32_t value) {
    clf_error *error = NULL;
    const int32_t *values = clf_array_read(array, &error);
    assert_no_error(error);
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(values[i], value);
}

static void assert_fails(clf_job *job, clf_code code, const char *message_part) {
    clf_error *error = NULL;
    assert_false(clf_job_wait(job, &error));
    assert_error(&error, code, message_part);
    clf_job_release(job);
}

static void losing_the_only_copy_fails_what_depends_on_it_and_nothing_else(void **state) {
    /* The dead device would be tried again after some seconds. */
    faults_stop_clock();
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_array *lost = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_array *other = clf_array_like(lost, NULL);
    clf_launch *launch = increment(fleet, lost, 512), *apart = increment(fleet, other, 512);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    faults_set("clEnqueueNDRangeKernel device=1 late then_dead");
    clf_job *job = clf_submit(launch, NULL), *dependent = clf_submit(launch, NULL);
    assert_fails(job, CLF_ERROR_DEVICE, "it had the only copy");
    assert_fails(dependent, CLF_ERROR_DEVICE, "it had the only copy");
    assert_null(clf_array_read(lost, NULL));

    memset(clf_array_write(lost, NULL), 0, ITEMS * sizeof(int32_t));
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_all(lost, 1);
    assert_int_equal(run_launch(fleet, apart, CLF_USAGE_FAILURES), 0);
    assert_all(other, 1);
    faults_restart_clock();
    clf_launch_release(launch);
    clf_launch_release(apart);
    clf_array_release(lost);
    clf_array_release(other);
    clf_fleet_release(fleet);
}

static void a_loss_is_reported_before_an_array_can_be_written_over(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *array = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_launch *launch = increment(fleet, array, 0);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    faults_set("clEnqueueReadBuffer");
    clf_error *error = NULL;
    assert_null(clf_array_write(array, &error));
    assert_error(&error, CLF_ERROR_DEVICE, "it had the only copy");
    assert_null(clf_array_read(array, NULL));
    assert_non_null(clf_array_write(array, NULL));
    clf_launch_release(launch);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void a_large_slab_moves_in_parts_and_fails_if_any_does(void **state) {
    const size_t items = (7 << 20) + 3;
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *array = clf_array_resident(fleet, CLF_I32, 1, &items, NULL);
    int32_t *given = clf_array_write(array, NULL);
    for (size_t i = 0; i < items; i++)
        given[i] = (int32_t)i;
    clf_launch *launch = launch_increment(fleet, array, items);
    run_launch(fleet, launch, CLF_USAGE_TILES);

    clf_error *error = NULL;
    faults_set("clEnqueueReadBuffer at=6");
    assert_null(clf_array_read(array, &error));
    assert_error(&error, CLF_ERROR_DEVICE, "it had the only copy");
    faults_set("");
    const int32_t *found = clf_array_read(array, &error);
    assert_no_error(error);
    for (size_t i = 0; i < items; i++)
        assert_int_equal(found[i], i + 1);
    clf_launch_release(launch);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void a_kernel_that_one_device_cannot_build_is_not_built_there_again(void **state) {
    clf_fleet *fleet = open_fleet("all", false, "");
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_launch *launch = increment(fleet, array, 512);
    faults_set("clBuildProgram device=1 status=-11");
    for (size_t job = 0; job < 3; job++)
        assert_int_equal(run_launch(fleet, launch, CLF_USAGE_FAILURES), job == 0);
    assert_all(array, 3);
    clf_launch_release(launch);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void a_gpu_is_not_waited_for_by_spinning(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    assert_int_equal(clf_device_type(clf_fleet_device(fleet, 0)), CLF_DEVICE_GPU);
    clf_array *array = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_launch *launch = increment(fleet, array, ITEMS);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    /* Time passes only as the kernel is polled. Ten polls find it running, and a nap must follow
     * each. */
    faults_stop_clock();
    faults_set("clEnqueueNDRangeKernel lasts=1.05; clGetEventInfo takes=0.1");
    run_launch(fleet, launch, CLF_USAGE_TILES);
    faults_restart_clock();
    assert_int_equal(faults_read().waits_spun, 0);
    assert_true(faults_read().naps >= 10);
    assert_all(array, 2);
    clf_launch_release(launch);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

/* A writer that holds its job up, in the call that starts at row `at`, until it is let go. */
typedef struct {
    sem_t reached, open;
    size_t at, rows;
} gate;

static bool write_at_gate(void *user, size_t first, size_t count, const void *rows) {
    gate *g = user;
    g->rows += count;
    return first != g->at || (!sem_post(&g->reached) && !sem_wait(&g->open));
}

static clf_array *gated_sink(clf_fleet *fleet, gate *g) {
    assert_false(sem_init(&g->reached, 0, 0) || sem_init(&g->open, 0, 0));
    return clf_array_to_writer(fleet, write_at_gate, g, 0, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
}

static void a_cancelled_job_stops_and_fails_those_that_depend_on_it(void **state) {
    gate g = {.at = 0};
    clf_fleet *fleet = open_fleet("all", false, "");
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_array *sink = gated_sink(fleet, &g);
    clf_launch *update = increment(fleet, array, 64), *drain = increment(fleet, array, 64);
    clf_launch_out(drain, "a", sink);

    clf_job *running = clf_submit(drain, NULL), *queued = clf_submit(update, NULL);
    clf_job *dependent = clf_submit(update, NULL);
    sem_wait(&g.reached);
    clf_job_cancel(queued);
    assert_fails(queued, CLF_ERROR_CANCELLED, "cancelled");
    clf_job_cancel(running);
    sem_post(&g.open);
    assert_fails(running, CLF_ERROR_CANCELLED, "cancelled");
    assert_int_equal(g.rows, 64);
    assert_fails(dependent, CLF_ERROR_CANCELLED, "cancelled");

    assert_non_null(clf_array_write(array, NULL));
    clf_job *ended = clf_submit(update, NULL);
    assert_all(array, 1);
    clf_job_cancel(ended);
    assert_int_equal(finish(fleet, ended, CLF_USAGE_STEPS), ITEMS);
    clf_launch_release(update);
    clf_launch_release(drain);
    clf_array_release(array);
    clf_array_release(sink);
    clf_fleet_release(fleet);
}

static void progress_is_the_share_of_steps_that_are_committed(void **state) {
    gate g = {.at = ITEMS / 2};
    clf_fleet *fleet = open_fleet("all", false, "");
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_array *sink = gated_sink(fleet, &g);
    clf_launch *drain = increment(fleet, array, 64), *update = increment(fleet, array, 0);
    clf_launch_out(drain, "a", sink);
    clf_job *running = clf_submit(drain, NULL), *queued = clf_submit(update, NULL);
    sem_wait(&g.reached);
    assert_true(clf_job_progress(running) == (double)(g.rows - 64) / ITEMS);
    assert_true(clf_job_progress(queued) == 0);
    sem_post(&g.open);
    assert_true(clf_job_wait(queued, NULL));
    assert_true(clf_job_progress(running) == 1 && clf_job_progress(queued) == 1);
    clf_job_release(running);
    clf_job_release(queued);
    clf_launch_release(update);
    clf_launch_release(drain);
    clf_array_release(array);
    clf_array_release(sink);
    clf_fleet_release(fleet);
}

static void cancelling_at_any_moment_gives_the_result_or_the_error(void **state) {
    uint64_t seed = 12;
    clf_fleet *fleet = open_fleet("all", true, "");
    for (int round = 0; round < 300; round++) {
        clf_array *array = (round % 2 ? clf_array_resident
                                      : clf_array_new)(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
        clf_launch *launch = increment(fleet, array, 512 * pick(&seed, 0, 1));
        clf_job *jobs[] = {clf_submit(launch, NULL), clf_submit(launch, NULL)};
        nanosleep(&(struct timespec){0, (long)pick(&seed, 0, 2000000)}, NULL);
        clf_job_cancel(jobs[pick(&seed, 0, 1)]);
        clf_error *error = NULL;
        bool ok = clf_job_wait(jobs[0], &error);
        ok &= clf_job_wait(jobs[1], &error);
        assert_int_equal(clf_array_read(array, NULL) != NULL, ok);
        if (ok)
            assert_all(array, 2);
        else
            assert_error(&error, CLF_ERROR_CANCELLED, "cancelled");
        clf_job_release(jobs[0]);
        clf_job_release(jobs[1]);
        clf_launch_release(launch);
        clf_array_release(array);
    }
    clf_fleet_release(fleet);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    /* Describing a kernel runs one, which would be counted with those of the job. */
    workload first = {"all", WRAPPED, .tile = 64};
    run_workload(&first);
    const struct CMUnitTest tests[] = {
        TEST(work_moves_from_a_device_that_fails_however_it_is_shared),
        TEST(a_reserve_takes_over_when_the_only_device_at_work_fails),
        TEST(a_failure_to_allocate_first_tries_smaller_tiles),
        TEST(with_no_device_left_the_job_fails_with_the_cause),
        TEST(losing_the_only_copy_fails_what_depends_on_it_and_nothing_else),
        TEST(a_loss_is_reported_before_an_array_can_be_written_over),
        TEST(a_large_slab_moves_in_parts_and_fails_if_any_does),
        TEST(a_kernel_that_one_device_cannot_build_is_not_built_there_again),
        TEST(a_gpu_is_not_waited_for_by_spinning),
        TEST(a_cancelled_job_stops_and_fails_those_that_depend_on_it),
        TEST(progress_is_the_share_of_steps_that_are_committed),
        TEST(cancelling_at_any_moment_gives_the_result_or_the_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
