/* Reductions on two devices, of which one fails or is slow. */
#include "answers.h"
#include "layer/faults.h"

#include <stdio.h>

#define ELEMENTS ((size_t)50021)

static float *values;

static int set_up(void **state) {
    uint64_t seed = 1;
    values = random_floats(&seed, ELEMENTS);
    return 0;
}

static int tear_down(void **state) {
    free(values);
    return faults_read().alive != 0;
}

static answers find_with(const char *rules, bool is_streamed, size_t tile) {
    faults_set(rules);
    clf_fleet *fleet = open_fleet("all", true, "");
    tape source = {.data = (char *)values, .row_bytes = sizeof(float)};
    size_t count = ELEMENTS;
    clf_array *src =
        is_streamed ? clf_array_from_reader(fleet, read_tape, &source, 0, CLF_F32, 1, &count, NULL)
                    : clf_array_resident(fleet, CLF_F32, 1, &count, NULL);
    if (!is_streamed)
        memcpy(clf_array_write(src, NULL), values, count * sizeof *values);
    answers found = find_answers(fleet, src, tile);
    /* With programs built, these can be express jobs. */
    answers again = find_answers(fleet, src, 0);
    assert_memory_equal(&again, &found, sizeof found);
    clf_array_release(src);
    clf_fleet_release(fleet);
    return found;
}

static void a_tile_that_fails_is_counted_once(void **state) {
    static const char *const calls[] = {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer late",
                                        "clEnqueueWriteBuffer then_dead", "clCreateBuffer"};
    answers expected = find_with("", false, 0);
    assert_answers(&expected, values, ELEMENTS);
    size_t fired = 0;
    for (size_t i = 0; i < COUNT(calls); i++) {
        for (unsigned at = 1; at < 60; at += 1 + at / 4) {
            char rules[80];
            snprintf(rules, sizeof rules, "%s device=%u at=%u", calls[i], at % 3 == 0, at);
            answers found = find_with(rules, at % 2, 2);
            assert_memory_equal(&found, &expected, sizeof found);
            fired += faults_read().fired;
        }
    }
    assert_true(fired >= 20);
}

static void an_operator_is_right_though_a_device_starts_late_or_never(void **state) {
    static const char *const rules[] = {
        "clCreateContext device=1 after=2; clEnqueueNDRangeKernel device=0 from=3 noted",
        "clCreateContext device=0 after=2; clEnqueueNDRangeKernel device=1 from=3 noted",
        "clBuildProgram device=0"};
    for (size_t i = 0; i < COUNT(rules); i++) {
        answers found = find_with(rules[i], true, 1);
        assert_answers(&found, values, ELEMENTS);
        assert_true(faults_read().fired);
    }
}

/* Every kernel is slow, so the delays fall before, in and between the job's two rounds. */
static void a_cancelled_operator_leaves_its_answer_marked_or_right(void **state) {
    faults_set("");
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_F32, 1, (size_t[]){ELEMENTS}, NULL);
    clf_array *dst = clf_array_resident(fleet, CLF_U32, 1, (size_t[]){1}, NULL);
    clf_launch *launch = clf_reduce(src, dst,
                                    "typedef uint partial; uint identity(void) { return 0; }"
                                    "uint partial_of(float x, ulong index) { return 1; }"
                                    "uint combine(uint a, uint b) { return a + b; }",
                                    NULL);
    clf_launch_tile(launch, 7);
    faults_set("clEnqueueNDRangeKernel delay=0.002");
    run_launch(fleet, launch, CLF_USAGE_TILES);
    for (int i = 0; i < 40; i++) {
        clf_job *job = clf_submit(launch, NULL);
        clf_job_wait_for(job, i * 4e-4);
        clf_job_cancel(job);
        clf_error *error = NULL;
        const uint32_t *count = clf_array_read(dst, &error);
        assert_int_equal(clf_job_wait(job, NULL), count != NULL);
        if (count)
            assert_int_equal(*count, ELEMENTS);
        else
            assert_error(&error, CLF_ERROR_CANCELLED, "cancelled");
        clf_job_release(job);
    }
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_that_fails_is_counted_once),
        cmocka_unit_test(an_operator_is_right_though_a_device_starts_late_or_never),
        cmocka_unit_test(a_cancelled_operator_leaves_its_answer_marked_or_right),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
