/* The tuner as a program uses it. The command's tests cover the search and the stored file. */
#include "layer/faults.h"
#include "support.h"

#include <math.h>
#include <stdio.h>

#define ITEMS 256

/* COST only sets the simulated time, and shows in the result by less than the tolerance. */
static const char source[] = "#ifndef COST\n"
                             "#define COST 10\n"
                             "#endif\n"
                             "__attribute__((work_group_size_hint(COST, 1, 1)))\n"
                             "kernel void twice(global float *data) {\n"
                             "    int i = get_global_id(0);\n"
                             "    data[i] = i ? 2 * data[i] : COST * 1e-9f;\n"
                             "}\n";

typedef struct {
    clf_fleet *fleet;
    clf_tuner *tuner;
    clf_array *array;
    float data[ITEMS];
    unsigned events[CLF_TUNE_SKIPPED + 1];
    double progress;
    clf_tune_event last; /* Its strings are gone. */
    bool cancels;
} bench;

static bool note_event(void *user, const clf_tune_event *event) {
    bench *b = user;
    b->events[event->kind]++;
    assert_true(event->progress >= b->progress && event->progress <= 1);
    assert_true(*event->subject && event->variant && event->note);
    b->progress = event->progress;
    b->last = *event;
    return !b->cancels;
}

static void renew_tuner(bench *b) {
    clf_tuner_release(b->tuner);
    b->tuner = clf_tuner_new(b->fleet, NULL);
    b->progress = 0;
    clf_tuner_budget(b->tuner, 600);
    clf_tuner_on_event(b->tuner, note_event, b);
}

static int set_up(void **state) {
    bench *b = *state = allocate(sizeof *b);
    use_fresh_cache();
    faults_stop_clock();
    faults_set("clEnqueueNDRangeKernel takes=0.001 by_hint");
    b->fleet = open_fleet("cpu", false, "");
    for (int i = 0; i < ITEMS; i++)
        b->data[i] = (float)i;
    b->array = clf_array_wrap(b->fleet, b->data, CLF_F32, 1, (size_t[]){ITEMS}, NULL);
    renew_tuner(b);
    return 0;
}

static int tear_down(void **state) {
    bench *b = *state;
    faults_restart_clock();
    clf_tuner_release(b->tuner);
    clf_array_release(b->array);
    clf_fleet_release(b->fleet);
    remove_fresh_cache();
    free(b);
    return 0;
}

static clf_launch *launch_twice(bench *b) {
    clf_launch *launch = launch_source(b->fleet, source, ITEMS);
    clf_launch_local(launch, (size_t[]){16});
    clf_launch_inout(launch, "data", b->array);
    return launch;
}

static void add_twice(bench *b) {
    clf_launch *launch = launch_twice(b);
    clf_tuner_add_launch(b->tuner, launch);
    clf_launch_release(launch);
}

static long cost_in_use(bench *b) {
    clf_launch *launch = launch_twice(b);
    run_launch(b->fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
    return lround(b->data[0] * 1e9);
}

static void an_update_is_tuned_on_a_copy_and_the_same_fleet_then_uses_the_result(void **state) {
    bench *b = *state;
    add_twice(b);
    clf_tuner_try(b->tuner, "COST", "1");
    clf_tuner_tolerance(b->tuner, 1e-6);
    clf_error *error = NULL;
    clf_tuner_run(b->tuner, &error);
    assert_no_error(error);
    assert_int_equal(b->events[CLF_TUNE_STORED], 1);
    assert_int_equal(lround(100 * b->last.seconds_before / b->last.seconds_after), 1000);
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(b->data[i], i);
    assert_int_equal(cost_in_use(b), 1);
    assert_int_equal(b->data[ITEMS - 1], 2 * (ITEMS - 1));
    clf_fleet_tuning(b->fleet, CLF_TUNING_SHIPPED);
    assert_int_equal(cost_in_use(b), 10);
}

static void a_reader_is_read_and_a_writer_is_never_called(void **state) {
    bench *b = *state;
    float written[ITEMS];
    tape in = {.data = (char *)b->data, .row_bytes = sizeof b->data};
    tape out = {.data = (char *)written, .row_bytes = sizeof written};
    const size_t shape[] = {ITEMS};
    clf_array *src = clf_array_from_reader(b->fleet, read_tape, &in, 1, CLF_F32, 1, shape, NULL);
    clf_array *dst = clf_array_to_writer(b->fleet, write_tape, &out, 1, CLF_F32, 1, shape, NULL);
    clf_launch *launch = launch_twice(b);
    clf_launch_in(launch, "data", src);
    clf_launch_out(launch, "data", dst);
    clf_tuner_add_launch(b->tuner, launch);
    clf_launch_release(launch);
    clf_array_release(src);
    clf_array_release(dst);
    clf_tuner_try(b->tuner, "COST", "1");
    assert_true(clf_tuner_run(b->tuner, NULL));
    assert_int_equal(b->events[CLF_TUNE_REJECTED], 1);
    assert_int_equal(b->events[CLF_TUNE_KEPT], 1);
    assert_int_equal(in.rows_moved, 1);
    assert_int_equal(out.rows_moved, 0);
}

static void a_callback_can_cancel(void **state) {
    bench *b = *state;
    b->cancels = true;
    add_twice(b);
    clf_tuner_try(b->tuner, "COST", "1");
    clf_error *error = NULL;
    assert_false(clf_tuner_run(b->tuner, &error));
    assert_error(&error, CLF_ERROR_CANCELLED, "cancelled");
    assert_int_equal(b->events[CLF_TUNE_TRYING], 1);
}

static void refuses(bench *b, const char *part) {
    clf_error *error = NULL;
    assert_false(clf_tuner_run(b->tuner, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, part);
    renew_tuner(b);
}

static void the_first_error_of_a_setter_comes_from_the_run(void **state) {
    bench *b = *state;
    refuses(b, "nothing has been added");
    clf_tuner_budget(b->tuner, NAN);
    clf_tuner_tolerance(b->tuner, -1);
    refuses(b, "the budget");
    clf_tuner_try(b->tuner, "COST", "1");
    refuses(b, "a launch must be added before");
    clf_tuner_add_launch(b->tuner, NULL);
    refuses(b, "`launch` is NULL");
    clf_tuner_add_chain(b->tuner, NULL, b->array, b->array);
    refuses(b, "`chain` is NULL");

    clf_launch *launch = clf_summarize(b->array, CLF_STAT_MIN, CLF_SKIP_NOTHING, NULL);
    clf_tuner_add_launch(b->tuner, launch);
    clf_launch_release(launch);
    refuses(b, "a built-in operation is added by its name");

    add_twice(b);
    clf_tuner_try(b->tuner, "COST", "1\n#define OTHER 2");
    refuses(b, "one line");
    add_twice(b);
    for (char value[] = "a"; *value < 'a' + 16; ++*value)
        clf_tuner_try(b->tuner, "COST", value);
    refuses(b, "at most 15 values");
    assert_int_equal(b->events[CLF_TUNE_TRYING], 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    /* PoCL chooses the folder of its own cache once, as it starts. */
    count_platforms();
    const struct CMUnitTest tests[] = {
        TEST(an_update_is_tuned_on_a_copy_and_the_same_fleet_then_uses_the_result),
        TEST(a_reader_is_read_and_a_writer_is_never_called),
        TEST(a_callback_can_cancel),
        TEST(the_first_error_of_a_setter_comes_from_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
