/* Reductions on every kind of array, and the calls that give their answers. */
#include "answers.h"
#include "compiler.h"
#include "keeping.h"

#include <math.h>
#include <sys/mman.h>

#define BLOCK_FLOATS ((size_t)4096)

static void count_warning(void *count, const char *message) {
    print_message("%s\n", message);
    ++*(_Atomic int *)count;
}

static void answers_have_the_same_bits_however_the_work_is_cut(void **state) {
    static const size_t counts[] = {0, 1, 4099, 3 * BLOCK_FLOATS, 77773, 300007};
    static const size_t tiles[] = {0, 0, 1, 3, 17}, limits[] = {0, 0, 48 << 10, 1 << 20};
    static const char *const kernels[] = {"", "gpu", ""};
    /* The view is not aligned. */
    static const array_plan plans[] = {{.kept = WRAPPED},
                                       {.kept = PINNED},
                                       {.kept = RESIDENT},
                                       {RESIDENT, .skipped = 1},
                                       {.kept = STREAMED}};
    uint64_t seed = 1;
    _Atomic int warnings = 0;
    answers first[COUNT(counts)];
    float *values = random_floats(&seed, counts[COUNT(counts) - 1]);
    for (size_t round = 0; round < COUNT(kernels); round++) {
        clf_fleet *fleet = open_fleet(round == 1 ? "auto" : "all", round, kernels[round]);
        clf_fleet_on_warning(fleet, count_warning, &warnings);
        for (size_t i = 0; i < COUNT(counts) * COUNT(plans); i++) {
            size_t size = i / COUNT(plans), count = counts[size];
            array_plan plan = plans[i % COUNT(plans)];
            plan = (array_plan){plan.kept, CLF_F32, 1, &count, .skipped = plan.skipped};
            tape source = {.data = (char *)values};
            clf_fleet_device_memory(fleet, PICK_FROM(&seed, limits));
            clf_fleet_schedule(fleet, i % 3 ? CLF_SCHEDULE_ADAPTIVE : CLF_SCHEDULE_STATIC);
            clf_array *src = keep(fleet, &source, plan, NULL);
            answers found = find_answers(fleet, src, PICK_FROM(&seed, tiles));
            assert_answers(&found, values, count);
            if (!round && plan.kept == WRAPPED)
                first[size] = found;
            assert_memory_equal(&found, &first[size], sizeof found);
            assert_int_equal(source.rows_moved, plan.kept == STREAMED ? 4 * count : 0);
            clf_array_release(src);
        }
        clf_fleet_release(fleet);
    }
    assert_int_equal(warnings, 0);
    free(values);
}

static void an_operator_joins_more_tiles_than_one_batch_holds(void **state) {
    uint64_t seed = 2;
    size_t count = 1300 * BLOCK_FLOATS + 11;
    float *values = random_floats(&seed, count);
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_F32, 1, &count, NULL);
    answers whole = find_answers(fleet, src, count), cut = find_answers(fleet, src, 1);
    assert_answers(&whole, values, count);
    assert_memory_equal(&cut, &whole, sizeof whole);
    clf_array_release(src);
    clf_fleet_release(fleet);
    free(values);
}

static void the_widest_partial_works_on_bytes(void **state) {
    static const char source[] =
        "typedef ulong16 partial; partial identity(void) { return 0; }\n"
        "partial partial_of(uchar x, ulong index) {\n"
        "    ulong16 lanes = (ulong16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);\n"
        "    return as_ulong16(lanes == (ulong)(x % 16)) & index; }\n"
        "partial combine(partial a, partial b) { return a + b; }";
    uint8_t bytes[3 * 16384 + 77];
    uint64_t seed = 3, expected[16] = {0};
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)pick(&seed, 0, 255);
        expected[bytes[i] % 16] += i;
    }
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        clf_fleet *fleet = open_fleet(platform_selector(platform), false, "");
        clf_array *src = clf_array_wrap(fleet, bytes, CLF_U8, 1, (size_t[]){sizeof bytes}, NULL);
        clf_array *dst = clf_array_new(fleet, CLF_U64, 1, (size_t[]){16}, NULL);
        clf_launch *launch = clf_reduce(src, dst, source, NULL);
        clf_launch_tile(launch, 3);
        assert_int_equal(run_launch(fleet, launch, CLF_USAGE_FAILURES), 0);
        assert_memory_equal(clf_array_read(dst, NULL), expected, sizeof expected);
        clf_launch_release(launch);
        clf_array_release(dst);
        clf_array_release(src);
        clf_fleet_release(fleet);
    }
}

/* Later rounds are express jobs, which follow each other on the device. */
static void only_the_answer_comes_back_after_a_kernel(void **state) {
    size_t count = 100003;
    clf_fleet *fleet = open_fleet("auto", true, "");
    clf_array *array = clf_array_resident(fleet, CLF_I32, 1, &count, NULL);
    clf_launch *increment = launch_increment(fleet, array, count);
    clf_launch *sum = clf_summarize(array, CLF_STAT_SUM, CLF_SKIP_NOTHING, NULL);
    clf_launch_pin(increment, 0);
    clf_launch_pin(sum, 0);
    for (size_t round = 0, total = 0; round < 5; round++) {
        clf_job *jobs[20];
        for (size_t i = 0; i < COUNT(jobs); i++) {
            clf_job_release(clf_submit(increment, NULL));
            jobs[i] = clf_submit(sum, NULL);
        }
        for (size_t i = 0; i < COUNT(jobs); i++) {
            clf_summary *summary = clf_job_summary(jobs[i], NULL);
            assert_int_equal(whole_of(summary, CLF_STAT_SUM), total += count);
            assert_int_equal(clf_job_usage(jobs[i], 0, CLF_USAGE_BYTES_IN), 0);
            assert_in_range(finish(fleet, jobs[i], CLF_USAGE_BYTES_OUT), 1, 1000);
            clf_summary_release(summary);
        }
    }
    clf_launch_release(sum);
    clf_launch_release(increment);
    clf_array_release(array);
    clf_fleet_release(fleet);
}

static void a_kernel_goes_on_from_a_resident_answer(void **state) {
    int32_t values[100];
    for (int i = 0; i < 100; i++)
        values[i] = i;
    clf_fleet *fleet = open_fleet("auto", true, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_I32, 2, (size_t[]){10, 10}, NULL);
    clf_array *dst = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){1}, NULL);
    clf_launch *increment = launch_increment(fleet, dst, 1);
    clf_launch *sum = clf_reduce(src, dst,
                                 "typedef int partial; int identity(void) { return 0; }"
                                 "int partial_of(int x, ulong index) { return x; }"
                                 "int combine(int a, int b) { return a + b; } // No newline.",
                                 NULL);
    for (int round = 0; round < 3; round++) {
        clf_job_release(clf_submit(sum, NULL));
        clf_job_release(clf_submit(increment, NULL));
    }
    assert_int_equal(*(const int32_t *)clf_array_read(dst, NULL), 4950 + 1);
    clf_launch_release(sum);
    clf_launch_release(increment);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void indices_have_64_bits(void **state) {
    static const size_t counts[] = {((size_t)1 << 31) + 5, ((size_t)1 << 32) + 5};
    clf_fleet *fleet = open_fleet("auto", false, "");
    for (size_t i = 0; i < COUNT(counts); i++) {
        /* Pages that are only read take no memory. */
        uint8_t *bytes = mmap(NULL, counts[i], PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        madvise(bytes, counts[i], MADV_HUGEPAGE);
        bytes[counts[i] - 1] = 7;
        clf_array *src = clf_array_wrap(fleet, bytes, CLF_U8, 1, &counts[i], NULL);
        clf_summary *summary = summarize(src, CLF_STAT_SUM | CLF_STAT_ARGMAX, CLF_SKIP_NOTHING, 0);
        assert_int_equal(whole_of(summary, CLF_STAT_COUNT), counts[i]);
        assert_int_equal(whole_of(summary, CLF_STAT_SUM), 7);
        assert_int_equal(whole_of(summary, CLF_STAT_ARGMAX), counts[i] - 1);
        clf_summary_release(summary);
        clf_array_release(src);
        munmap(bytes, counts[i]);
    }
    clf_fleet_release(fleet);
}

static void infinities_can_be_skipped_too(void **state) {
    float values[] = {NAN, INFINITY, 3, -INFINITY, -2, 3};
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_F32, 1, (size_t[]){COUNT(values)}, NULL);
    clf_summary *summary =
        summarize(src, CLF_STAT_MIN | CLF_STAT_ARGMAX | CLF_STAT_SUM, CLF_SKIP_NONFINITE, 0);
    clf_array_release(src);
    clf_fleet_release(fleet);
    assert_int_equal(whole_of(summary, CLF_STAT_COUNT), 3);
    assert_int_equal(whole_of(summary, CLF_STAT_ARGMAX), 2);
    assert_true(real_of(summary, CLF_STAT_MIN) == -2 && real_of(summary, CLF_STAT_SUM) == 4);
    clf_summary_release(summary);
}

static void a_statistic_is_given_exactly_or_not_at_all(void **state) {
    int64_t values[] = {INT64_MIN, -3, INT64_MIN}, high;
    uint64_t low;
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_I64, 1, (size_t[]){3}, NULL);
    clf_summary *summary = summarize(src, CLF_STAT_MAX | CLF_STAT_SUM, CLF_SKIP_NAN, 0);
    assert_true(clf_summary_wide_sum(summary, &high, &low, NULL));
    assert_true(high == -2 && low == UINT64_MAX - 2);
    int8_t small;
    assert_true(clf_summary_get(summary, CLF_STAT_MAX, CLF_I8, &small, NULL) && small == -3);

    clf_error *error = NULL;
    assert_false(clf_summary_get(summary, CLF_STAT_SUM, CLF_I64, &high, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "which i64 cannot hold");
    assert_false(clf_summary_get(summary, CLF_STAT_MAX, CLF_U64, &low, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "the max is -3, which u64 cannot hold");
    assert_false(clf_summary_get(summary, CLF_STAT_MIN, CLF_I64, &high, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "did not ask for the min");
    assert_false(clf_summary_get(summary, CLF_STAT_MAX | CLF_STAT_SUM, CLF_I64, &high, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not one statistic");
    clf_summary_release(summary);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void a_mean_is_given_as_an_integer_only_if_it_is_one(void **state) {
    int64_t values[5], mean;
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_I64, 1, (size_t[]){COUNT(values)}, NULL);
    for (int64_t extra = 0; extra <= 10; extra++) {
        for (size_t i = 0; i < COUNT(values); i++)
            values[i] = INT64_MIN + (i ? 0 : extra);
        clf_summary *summary = summarize(src, CLF_STAT_MEAN, CLF_SKIP_NOTHING, 0);
        bool is_given = clf_summary_get(summary, CLF_STAT_MEAN, CLF_I64, &mean, NULL);
        assert_int_equal(is_given, extra % 5 == 0);
        assert_true(!is_given || mean == INT64_MIN + extra / 5);
        clf_summary_release(summary);
    }
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void assert_counts(clf_fleet *fleet, const clf_array *src, const double *edges,
                          const uint64_t *expected, size_t bins) {
    clf_array *counts = clf_array_resident(fleet, CLF_U64, 1, &bins, NULL);
    clf_launch *launch = clf_histogram(src, counts, edges, NULL);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_memory_equal(clf_array_read(counts, NULL), expected, bins * sizeof *expected);
    clf_launch_release(launch);
    clf_array_release(counts);
}

static void ranges_count_what_is_below_and_within_them(void **state) {
    int16_t values[] = {-9, -2, -1, 0, 1, 1, 2, 50, 100, 101};
    const uint64_t zero = 32768, ranges[] = {zero - 2, zero + 2, 1, zero + 100, zero + 100, 0};
    const uint64_t expected[] = {0, 1, 2, 3, 1, 8, 1};
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_wrap(fleet, values, CLF_I16, 1, (size_t[]){COUNT(values)}, NULL);
    clf_array *counts = clf_array_new(fleet, CLF_U64, 1, (size_t[]){COUNT(expected)}, NULL);
    clf_launch *launch = clf_count_ranges(src, counts, ranges, 2, NULL);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    assert_memory_equal(clf_array_read(counts, NULL), expected, sizeof expected);

    clf_error *error = NULL;
    assert_null(clf_count_ranges(src, counts, ranges, 1, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "have 5 counts, and `counts` has 7");
    assert_null(clf_count_ranges(src, counts, ranges, 0, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "1 to 256 ranges");
    const uint64_t wrong[][6] = {
        {0, 5, 0, 5, 6, 0}, {0, 5, 0, 7, 6, 0}, {0, 5, 0, 6, 65536, 0}, {0, 5, 0, 6, 7, 16}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        assert_null(clf_count_ranges(src, counts, wrong[i], 2, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, "range 1 is out of order");
    }
    assert_null(clf_count_ranges(src, counts, (uint64_t[]){0, 5, 0, 6, 65535, 0}, 2, &error));
    assert_error(&error, CLF_ERROR_UNSUPPORTED, "may have 65538 counts");
    clf_launch_release(launch);
    clf_array_release(counts);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void edges_may_be_uneven_equal_infinite_or_out_of_range(void **state) {
    float floats[] = {-INFINITY, -1, -0.0F, 0, 1e-45F, 0.1F, 7, 7, 1e30F, INFINITY, NAN, -NAN};
    int8_t bytes[] = {-128, -1, 0, 0, 1, 7, 7, 127};
    int16_t shorts[] = {-32768, -1, 0, 0, 1, 7, 7, 32767};
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *arrays[] = {
        clf_array_wrap(fleet, floats, CLF_F32, 1, (size_t[]){COUNT(floats)}, NULL),
        clf_array_wrap(fleet, bytes, CLF_I8, 1, (size_t[]){COUNT(bytes)}, NULL),
        clf_array_wrap(fleet, shorts, CLF_I16, 1, (size_t[]){COUNT(shorts)}, NULL),
    };
    const double all[] = {-INFINITY, -1e300, 0, 1e-300, 0.1, 7, 7, 1e300, INFINITY};
    assert_counts(fleet, arrays[0], all, (uint64_t[]){1, 1, 2, 1, 1, 0, 3, 1}, 8);
    assert_counts(fleet, arrays[0], all + 2, (uint64_t[]){2, 1, 1, 2}, 4);
    for (size_t i = 1; i < COUNT(arrays); i++) {
        assert_counts(fleet, arrays[i], all, (uint64_t[]){0, 2, 2, 0, 1, 0, 3, 0}, 8);
        assert_counts(fleet, arrays[i], all + 2, (uint64_t[]){2, 0, 1, 2}, 4);
        assert_counts(fleet, arrays[i], all, (uint64_t[]){0}, 1);
        assert_counts(fleet, arrays[i], all + 7, (uint64_t[]){0}, 1);
        assert_counts(fleet, arrays[i], (double[]){0.25, 0.5, 0.75}, (uint64_t[]){0, 0}, 2);
    }
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(fleet);
}

static void an_error_in_an_operator_has_its_own_line(void **state) {
    static const char *const cases[][2] = {
        {"typedef int partial;\nint identity(void) { return nothing; }", "<source>:2"},
        {"typedef long partial;", "the_size_of_partial_must_be_that_of_dst"},
    };
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_resident(fleet, CLF_I32, 1, (size_t[]){1}, NULL);
    clf_array *dst = clf_array_like(src, NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        clf_error *error = NULL;
        clf_launch *launch = clf_reduce(src, dst, cases[i][0], NULL);
        clf_job *job = clf_submit(launch, NULL);
        assert_null(clf_job_summary(job, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, "not of a launch from clf_summarize");
        assert_null(clf_array_read(dst, &error));
        assert_contains(clf_error_log(error), cases[i][1]);
        assert_error(&error, CLF_ERROR_BUILD, "could not build");
        clf_job_release(job);
        clf_launch_release(launch);
    }
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static void wrong_requests_are_refused(void **state) {
    clf_error *error = NULL;
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = clf_array_resident(fleet, CLF_F32, 1, (size_t[]){33}, NULL);
    clf_array *counts = clf_array_resident(fleet, CLF_U64, 1, (size_t[]){1}, NULL);
    clf_array *stream =
        clf_array_to_writer(fleet, write_tape, NULL, 0, CLF_U64, 1, (size_t[]){1}, NULL);
    assert_null(clf_summarize(src, 1 << 20, CLF_SKIP_NOTHING, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not statistics");
    assert_null(clf_summarize(src, CLF_STAT_SUM, (clf_skip)3, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "what to skip");
    assert_null(clf_summarize(stream, CLF_STAT_SUM, CLF_SKIP_NOTHING, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "cannot be read");
    assert_null(clf_histogram(counts, src, (double[]){0, 1}, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be of u64");
    assert_null(clf_histogram(src, counts, (double[]){0, NAN}, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "not in order");
    assert_null(clf_histogram(counts, counts, (double[]){0, 1}, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "overlap");
    assert_null(clf_reduce(src, stream, "", &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "must be in memory");
    assert_null(clf_reduce(counts, src, "", &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "1 to 128 bytes, not 132");
    clf_array_release(stream);
    clf_array_release(counts);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_have_the_same_bits_however_the_work_is_cut),
        cmocka_unit_test(an_operator_joins_more_tiles_than_one_batch_holds),
        cmocka_unit_test(the_widest_partial_works_on_bytes),
        cmocka_unit_test(only_the_answer_comes_back_after_a_kernel),
        cmocka_unit_test(a_kernel_goes_on_from_a_resident_answer),
        cmocka_unit_test(indices_have_64_bits),
        cmocka_unit_test(infinities_can_be_skipped_too),
        cmocka_unit_test(a_statistic_is_given_exactly_or_not_at_all),
        cmocka_unit_test(a_mean_is_given_as_an_integer_only_if_it_is_one),
        cmocka_unit_test(ranges_count_what_is_below_and_within_them),
        cmocka_unit_test(edges_may_be_uneven_equal_infinite_or_out_of_range),
        cmocka_unit_test(an_error_in_an_operator_has_its_own_line),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
