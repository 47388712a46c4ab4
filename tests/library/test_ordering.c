/* Edges, waits and callbacks. The fault layer holds jobs up. */
#include "counter.h"
#include "layer/faults.h"

#include <math.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#define ITEMS COUNTER_ITEMS

/* A job that stays in its reader until it is let go. */
typedef struct {
    sem_t gate;
    bool succeeds;
    clf_job *job;
} held_job;

static bool read_when_let_go(void *user, size_t first, size_t count, void *rows) {
    held_job *held = user;
    sem_wait(&held->gate);
    sem_post(&held->gate);
    memset(rows, 0, count * 8 * sizeof(float));
    return held->succeeds;
}

static void hold(clf_fleet *fleet, held_job *held) {
    sem_init(&held->gate, 0, 0);
    clf_array *src =
        clf_array_from_reader(fleet, read_when_let_go, held, 1, CLF_F32, 2, (size_t[]){8, 8}, NULL);
    clf_array *dst = clf_array_like(src, NULL);
    held->job = submit_blur(src, dst, 1, CLF_BORDER_REFLECT, 0);
    clf_array_release(dst);
    clf_array_release(src);
}

static void let_go(held_job *held, bool succeeds) {
    held->succeeds = succeeds;
    sem_post(&held->gate);
}

static void an_explicit_edge_holds_a_job_back_and_passes_failure_on(void **state) {
    for (int succeeds = 0; succeeds < 2; succeeds++) {
        clf_fleet *fleet = open_fleet("all", false, "");
        counter after = open_counter(fleet), apart = open_counter(fleet);
        held_job held;
        hold(fleet, &held);
        clf_job *job = clf_submit_after(after.launch, &held.job, 1, NULL);
        run_launch(fleet, apart.launch, CLF_USAGE_TILES);
        assert_false(clf_job_wait_for(job, 0) || clf_job_wait_for(job, 0.02) ||
                     clf_job_wait_for(job, NAN));
        let_go(&held, succeeds);
        assert_true(clf_job_wait_for(job, INFINITY) && clf_job_wait_for(held.job, 0));
        clf_job *late = clf_submit_after(apart.launch, &held.job, 1, NULL);
        for (int i = 0; i < 2; i++) {
            clf_error *error = NULL;
            assert_int_equal(clf_job_wait(i ? late : job, &error), succeeds);
            if (!succeeds)
                assert_error(&error, CLF_ERROR_STREAM, "reader");
        }
        close_counter(after, succeeds ? 1 : -1);
        close_counter(apart, succeeds ? 2 : -1);
        clf_job_release(late);
        clf_job_release(job);
        clf_job_release(held.job);
        clf_fleet_release(fleet);
    }
}

static void wrong_edges_and_pins_are_refused(void **state) {
    clf_fleet *fleet = open_fleet("1", false, ""), *other = open_fleet("1", false, "");
    counter own = open_counter(fleet), foreign = open_counter(other);
    clf_job *jobs[] = {clf_submit(foreign.launch, NULL), NULL};
    clf_error *error = NULL;
    assert_null(clf_submit_after(own.launch, jobs, 1, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`earlier[0]` belongs to a different fleet");
    assert_null(clf_submit_after(foreign.launch, jobs, 2, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`earlier[1]` is NULL");
    assert_false(clf_job_on_end(jobs[0], NULL, NULL, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`callback` is NULL");
    clf_launch_pin(own.launch, 0);
    assert_null(clf_submit(own.launch, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "pinned to device 0, which is not one that");
    clf_job_release(jobs[0]);
    close_counter(own, 0);
    close_counter(foreign, 1);
    clf_fleet_release(other);
    clf_fleet_release(fleet);
}

static void cancelling_one_of_a_chain_fails_it_and_those_behind(void **state) {
    clf_fleet *fleet = open_fleet("all", true, "");
    counter c = open_counter(fleet);
    warm_up(c);
    faults_set("clEnqueueNDRangeKernel at=1 held");
    clf_job *jobs[40];
    for (size_t i = 0; i < COUNT(jobs); i++)
        jobs[i] = clf_submit(c.launch, NULL);
    clf_job_cancel(jobs[20]);
    faults_set("");
    for (size_t i = 0; i < COUNT(jobs); i++) {
        clf_error *error = NULL;
        assert_int_equal(clf_job_wait(jobs[i], &error), i < 20);
        if (i >= 20)
            assert_error(&error, CLF_ERROR_CANCELLED, "cancelled");
        clf_job_release(jobs[i]);
    }
    close_counter(c, -1);
    clf_fleet_release(fleet);
}

static void clear_rules(void *user, const clf_error *error) {
    faults_set("");
}

/* The follower is held as it pins its staging. Only then does the leader fail, and the follower
 * goes on once the leader has run again elsewhere. */
static void a_follower_sees_the_result_of_a_leader_that_moved(void **state) {
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_array *value = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){ITEMS}, NULL);
    clf_array *copies[] = {
        clf_array_like(value, NULL),
        clf_array_wrap(fleet, (int32_t[ITEMS]){0}, CLF_I32, 1, (size_t[]){ITEMS}, NULL)};
    clf_launch *set = launch_source(
        fleet, "kernel void k(global int *a, int n) { a[get_global_id(0)] = n; }", ITEMS);
    clf_launch *copy = launch_source(fleet,
                                     "kernel void k(global int *a, global int *b) {"
                                     "b[get_global_id(0)] = a[get_global_id(0)]; }",
                                     ITEMS);
    clf_launch_out(set, "a", value);
    clf_launch_number(set, "n", 2);
    clf_launch_in(copy, "a", value);
    clf_launch_out(copy, "b", copies[0]);
    /* The leader is free to move, and must start on device 0. */
    faults_stop_clock();
    faults_set("clEnqueueNDRangeKernel takes=1e-5; clEnqueueNDRangeKernel device=1 takes=0.01");
    for (int i = 0; i < 8; i++) {
        clf_launch_pin(set, i < 4);
        clf_launch_pin(copy, i < 4);
        run_launch(fleet, set, CLF_USAGE_TILES);
        run_launch(fleet, copy, CLF_USAGE_TILES);
    }
    assert_non_null(clf_array_read(value, NULL));
    clf_launch_pin(set, CLF_ANY_DEVICE);
    clf_launch_number(set, "n", 3);
    clf_launch_out(copy, "b", copies[1]);
    faults_set("clEnqueueMapBuffer at=1 held; clEnqueueNDRangeKernel device=0 at=1 after=1;"
               "clEnqueueNDRangeKernel device=0 at=1 late");
    clf_job *leader = clf_submit(set, NULL);
    assert_true(clf_job_on_end(leader, clear_rules, NULL, NULL));
    run_launch(fleet, copy, CLF_USAGE_TILES);
    assert_true(clf_job_usage(leader, 0, CLF_USAGE_FAILURES) > 0);
    clf_job_release(leader);
    faults_restart_clock();
    clf_launch_release(set);
    clf_array_release(value);
    clf_array_release(copies[0]);
    close_counter((counter){fleet, copies[1], copy}, 3);
    clf_fleet_release(fleet);
}

static void each_band_keeps_the_cause_of_its_own_failure(void **state) {
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *array = clf_array_new(fleet, CLF_I32, 1, (size_t[]){2 * ITEMS}, NULL), *bands[2];
    held_job held;
    hold(fleet, &held);
    for (size_t i = 0; i < 2; i++) {
        bands[i] = clf_array_view(array, i * ITEMS, ITEMS, NULL);
        clf_launch *launch = launch_increment(fleet, bands[i], ITEMS);
        clf_job *job = clf_submit_after(launch, &held.job, 1, NULL);
        clf_job_cancel(i ? job : NULL);
        clf_job_release(job);
        clf_launch_release(launch);
    }
    let_go(&held, false);
    for (size_t i = 0; i < 2; i++) {
        clf_error *error = NULL;
        assert_null(clf_array_read(bands[i], &error));
        assert_error(&error, i ? CLF_ERROR_CANCELLED : CLF_ERROR_STREAM,
                     i ? "cancelled" : "reader");
        clf_array_release(bands[i]);
    }
    clf_job_release(held.job);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

typedef struct {
    counter c;
    int calls, failures, again;
} listener;

static void listen(void *user, const clf_error *error) {
    listener *l = user;
    l->calls++;
    l->failures += error != NULL;
    if (l->again-- <= 0)
        return;
    clf_job *job = clf_submit(l->c.launch, NULL);
    clf_job_on_end(job, listen, l, NULL);
    clf_job_release(job);
}

static void each_callback_is_made_once_and_may_submit(void **state) {
    clf_fleet *fleet = open_fleet("all", false, "");
    listener l = {open_counter(fleet), .again = 600};
    for (int i = 0; i < 1000; i++) {
        clf_job *job = clf_submit(l.c.launch, NULL);
        if (i % 100 == 0)
            clf_job_wait(job, NULL);
        assert_true(clf_job_on_end(job, listen, &l, NULL));
        clf_job_release(job);
    }
    clf_fleet_finish(fleet, 0);
    assert_true(l.calls == 1600 && !l.failures);

    held_job held;
    hold(fleet, &held);
    clf_job_on_end(held.job, listen, &l, NULL);
    clf_job_on_end(held.job, listen, &l, NULL);
    clf_job_release(held.job);
    let_go(&held, false);
    close_counter(l.c, 1600);
    clf_fleet_release(fleet);
    assert_true(l.calls == 1602 && l.failures == 2);
}

static _Atomic pid_t releasing_thread;

static void release_job(void *user, const clf_error *error) {
    releasing_thread = gettid();
    clf_job_release(user);
}

static void a_callback_may_release_the_last_handle(void **state) {
    long others = faults_read().alive; /* Left by a test that failed. */
    clf_fleet *fleet = open_fleet("all", false, "");
    held_job held;
    hold(fleet, &held);
    clf_job_on_end(held.job, release_job, held.job, NULL);
    counter c = open_counter(fleet);
    run_launch(fleet, c.launch, CLF_USAGE_TILES);
    close_counter(c, 1);
    clf_fleet_release(fleet);
    assert_true(faults_read().alive > others);
    let_go(&held, true);
    /* That thread closes the fleet, and then ends. Signal 0 only asks whether it exists. */
    while (!releasing_thread || tgkill(getpid(), releasing_thread, 0) == 0)
        usleep(1000);
    assert_int_equal(faults_read().alive, others);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_explicit_edge_holds_a_job_back_and_passes_failure_on),
        cmocka_unit_test(wrong_edges_and_pins_are_refused),
        cmocka_unit_test(cancelling_one_of_a_chain_fails_it_and_those_behind),
        cmocka_unit_test(a_follower_sees_the_result_of_a_leader_that_moved),
        cmocka_unit_test(each_band_keeps_the_cause_of_its_own_failure),
        cmocka_unit_test(each_callback_is_made_once_and_may_submit),
        cmocka_unit_test(a_callback_may_release_the_last_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
