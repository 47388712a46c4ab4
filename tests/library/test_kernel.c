/* A user's kernel through the library: its parameters, setters, memory and warnings. */
#include "compiler.h"
#include "support.h"

#include <clfleet/joint.h>

#include <locale.h>
#include <math.h>

#define ITEMS ((size_t)4096)

static const char add[] = "kernel void add(global const float *src, global float *dst, float n) {"
                          "    dst[get_global_id(0)] = src[get_global_id(0)] + n; }";

static clf_array *floats(clf_fleet *fleet, bool resident) {
    return (resident ? clf_array_resident : clf_array_new)(fleet, CLF_F32, 1, (size_t[]){ITEMS},
                                                           NULL);
}

static clf_launch *adder(clf_fleet *fleet, const clf_array *src, clf_array *dst, size_t items) {
    clf_launch *launch = launch_source(fleet, add, items);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_launch_number(launch, "n", 1);
    return launch;
}

static void parameters_are_described_through_typedefs_on_every_driver(void **state) {
    static const char source[] =
        "typedef ushort3 colour; typedef colour pixel; struct cell { int a; char b; };\n"
        "kernel void k(global pixel *a, constant struct cell *b, local int *c, signed char d,\n"
        "              global void *e, global half *f) {}";
    static const size_t sizes[] = {8, 8, 0, 1, 0, 2};
    static const int types[] = {CLF_U16, -1, -1, CLF_I8, -1, CLF_U16};
    for (unsigned platform = 0; platform < count_platforms(); platform++) {
        clf_fleet *fleet = open_fleet(platform_selector(platform), false, "");
        clf_error *error = NULL;
        clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, &error);
        assert_no_error(error);
        clf_fleet_release(fleet);
        assert_int_equal(clf_kernel_parameter_count(kernel), COUNT(sizes));
        for (unsigned i = 0; i < COUNT(sizes); i++) {
            clf_type type;
            assert_int_equal(*clf_kernel_parameter_name(kernel, i), 'a' + i);
            assert_int_equal(clf_kernel_parameter_size(kernel, i), sizes[i]);
            assert_int_equal(clf_kernel_parameter_type(kernel, i, &type) ? (int)type : -1,
                             types[i]);
        }
        assert_string_equal(clf_kernel_parameter_type_name(kernel, 0), "pixel");
        assert_int_equal(clf_kernel_parameter_kind(kernel, 2), CLF_PARAMETER_LOCAL);
        clf_kernel_release(kernel);
    }
}

static void assert_refused(clf_launch *launch, const char *message_part) {
    clf_error *error = NULL;
    assert_null(clf_submit(launch, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, message_part);
    assert_false(clf_launch_check(launch, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, message_part);
    clf_launch_release(launch);
}

static void a_setters_first_error_surfaces_at_submit(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *a = floats(fleet, false), *b = floats(fleet, false);
    clf_array *bytes = clf_array_new(fleet, CLF_U8, 1, (size_t[]){ITEMS}, NULL);
    assert_refused(launch_source(fleet, add, ITEMS), "`src` (float *) has no input or output");
    assert_refused(adder(fleet, bytes, NULL, ITEMS), "which takes f32, but the array is u8");
    assert_refused(adder(fleet, a, NULL, ITEMS), "`dst` is NULL");
    assert_refused(adder(fleet, a, b, ITEMS + 1), "writes `dst` outside its 4096 elements");

    clf_launch *launch = adder(fleet, a, a, ITEMS);
    clf_launch_in(launch, "dst", b);
    assert_refused(launch, "`src` and `dst` overlap, and they start as different inputs");
    clf_launch_out(launch = adder(fleet, a, b, ITEMS), "src", a);
    assert_refused(launch, "`src` is const, so it can't be an output");
    clf_launch_null(launch = adder(fleet, a, b, ITEMS), "src");
    assert_refused(launch, "`src` is NULL, but `add` uses what it points to");
    launch = adder(fleet, a, b, ITEMS);
    clf_launch_value(launch, "n", CLF_F64, 1, &(double){1});
    assert_refused(launch, "takes 1 of f32, not 1 of f64");
    clf_launch_number(launch = adder(fleet, a, b, ITEMS), "m", 1);
    assert_refused(launch, "no parameter `m`");
    clf_launch_number(launch = adder(fleet, a, b, ITEMS), "src", 1);
    assert_refused(launch, "`src` takes an array, not a value");
    launch = adder(fleet, a, b, ITEMS);
    clf_launch_axis(launch, 1);
    assert_refused(launch, "last dimension is 0");
    clf_launch_sum(launch = clf_gaussian(a, b, (double[]){1}, CLF_BORDER_WRAP, NULL), "dst");
    assert_refused(launch, "built-in");

    const double misfits[] = {0.5, -1, 256, NAN};
    for (size_t i = 0; i < COUNT(misfits); i++) {
        clf_launch_number(launch = launch_source(fleet, "kernel void k(uchar n) {}", 1), "n",
                          misfits[i]);
        assert_refused(launch, "`n` is of type uchar, which can't hold");
    }
    clf_launch_split(NULL, "src", 0, 0);
    assert_refused(NULL, "`launch` is NULL");
    clf_array_release(bytes);
    clf_array_release(b);
    clf_array_release(a);
    clf_fleet_release(fleet);
}

static void a_launch_is_changed_between_jobs_and_resident_data_stays_put(void **state) {
    clf_fleet *fleet = open_fleet("all", true, "");
    clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    clf_array *arrays[] = {floats(fleet, true), floats(fleet, true)};
    clf_launch *launch = adder(fleet, arrays[0], arrays[1], ITEMS);
    clf_job *jobs[10];
    for (size_t i = 0; i < COUNT(jobs); i++) {
        clf_launch_in(launch, "src", arrays[i % 2]);
        clf_launch_out(launch, "dst", arrays[1 - i % 2]);
        clf_launch_number(launch, "n", (double)i);
        jobs[i] = clf_submit(launch, NULL);
    }
    clf_launch_release(launch);
    for (size_t i = 0; i < COUNT(jobs); i++)
        assert_int_equal(finish(fleet, jobs[i], CLF_USAGE_BYTES_IN), i ? 0 : ITEMS * sizeof(float));
    const float *result = clf_array_read(arrays[0], NULL);
    for (size_t i = 0; i < ITEMS; i++)
        assert_true(result[i] == 45);
    clf_array_release(arrays[0]);
    clf_array_release(arrays[1]);
    clf_fleet_release(fleet);
}

static void an_empty_range_gives_zeros(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *src = floats(fleet, false), *dst = floats(fleet, false);
    float *values = clf_array_write(dst, NULL);
    values[7] = 1;
    clf_launch *launch = adder(fleet, src, dst, 0);
    assert_int_equal(run_launch(fleet, launch, CLF_USAGE_TILES), 0);
    assert_true(values[7] == 0);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

/* Runs `source` on memory at 16 mod 64, and returns the bytes that were copied to devices. */
static size_t run_misaligned(const char *selector, const char *source, size_t width) {
    static _Alignas(64) float in[ITEMS + 4], out[ITEMS + 4];
    for (size_t i = 0; i < ITEMS; i++)
        in[4 + i] = (float)i;
    clf_fleet *fleet = open_fleet(selector, false, "");
    clf_array *src = clf_array_wrap(fleet, in + 4, CLF_F32, 1, (size_t[]){ITEMS}, NULL);
    clf_array *dst = clf_array_wrap(fleet, out + 4, CLF_F32, 1, (size_t[]){ITEMS}, NULL);
    clf_launch *launch = launch_source(fleet, source, ITEMS / width);
    clf_launch_in(launch, "src", src);
    clf_launch_out(launch, "dst", dst);
    clf_launch_tile(launch, 37);
    size_t copied = run_launch(fleet, launch, CLF_USAGE_BYTES_IN);
    for (size_t i = 0; i < ITEMS; i++)
        assert_true(in[4 + i] == (float)i && out[4 + i] == 2 * (float)i);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
    return copied;
}

#define DOUBLER(type, body)                                                                        \
    "kernel void k(global " type " *src, global " type                                             \
    " *dst) { size_t i = get_global_id(0); " body " }"

static void a_cpu_works_in_place_only_if_that_is_safe(void **state) {
    assert_int_equal(run_misaligned("cpu", DOUBLER("float4", "dst[i] = 2 * src[i];"), 4), 0);
    assert_int_equal(run_misaligned("all", DOUBLER("float16", "dst[i] = 2 * src[i];"), 16),
                     ITEMS * sizeof(float));
    assert_int_equal(run_misaligned("all", DOUBLER("float", "dst[i] = src[i] *= 2;"), 1),
                     ITEMS * sizeof(float));
    assert_int_equal(run_misaligned("all", DOUBLER("float", "src += i; dst[i] = *src *= 2;"), 1),
                     ITEMS * sizeof(float));
}

static void count_warning(void *user, const char *message) {
    *(int *)user += strstr(message, "where it writes `dst` depends on data") != NULL;
}

static void a_launch_that_runs_unsplit_warns_once(void **state) {
    clf_fleet *fleet = open_fleet("all", false, "");
    int warnings = 0;
    clf_fleet_on_warning(fleet, count_warning, &warnings);
    clf_array *src = floats(fleet, false), *dst = floats(fleet, false);
    clf_launch *launch =
        launch_source(fleet,
                      "kernel void scatter(global const float *src, global float *dst, float n) {"
                      "    dst[(int)src[get_global_id(0)]] = n * src[0]; }",
                      ITEMS);
    clf_launch_in(launch, "0", src);
    clf_launch_out(launch, "1", dst);
    clf_launch_number(launch, "2", 1);
    for (int i = 0; i < 2; i++)
        assert_int_equal(run_launch(fleet, launch, CLF_USAGE_TILES), 1);
    assert_int_equal(warnings, 1);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_array_release(src);
    clf_fleet_release(fleet);
}

static const char spill[] = "kernel void k(global const int *src, global int *dst, int always) {"
                            "    int i = get_global_id(0);"
                            "    if (always || src[i] == 0) dst[i + 1] = 9; }";

static void a_failure_marks_an_output_whose_memory_was_wrapped_twice(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    for (size_t shift = 0; shift <= 512; shift += 512) {
        int32_t data[1000 + 512] = {0};
        clf_array *src = clf_array_wrap(fleet, data, CLF_I32, 1, (size_t[]){1000}, NULL);
        clf_array *dst = clf_array_wrap(fleet, data + shift, CLF_I32, 1, (size_t[]){1000}, NULL);
        clf_launch *launch = launch_source(fleet, spill, 1000);
        clf_launch_in(launch, "src", src);
        clf_launch_out(launch, "dst", dst);
        clf_launch_number(launch, "always", 0);
        /* Only the last work-item writes. */
        for (size_t i = 0; i < 999; i++)
            data[i] = 1;
        clf_error *error = NULL;
        clf_job *job = clf_submit(launch, &error);
        assert_false(clf_job_wait(job, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, "past the end of `dst`");
        assert_null(clf_array_read(dst, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, "past the end of `dst`");
        clf_job_release(job);
        clf_launch_release(launch);
        clf_array_release(dst);
        clf_array_release(src);
    }
    clf_fleet_release(fleet);
}

static void a_view_is_not_overrun_even_into_an_array_that_is_given_too(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *all = clf_array_new(fleet, CLF_I32, 1, (size_t[]){2000}, NULL);
    clf_array *view = clf_array_view(all, 0, 1000, NULL);
    clf_launch *launch = launch_source(fleet, spill, 1000);
    clf_launch_in(launch, "src", all);
    clf_launch_out(launch, "dst", view);
    clf_launch_number(launch, "always", 1);
    assert_refused(launch, "writes `dst` outside its 1000 elements, as far as element 1000");
    clf_array_release(view);
    clf_array_release(all);
    clf_fleet_release(fleet);
}

static bool discard_rows(void *user, size_t first, size_t count, const void *rows) {
    return true;
}

static void processes_cut_between_a_writers_rows_though_the_first_is_skipped(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *dst =
        clf_array_to_writer(fleet, discard_rows, NULL, 1, CLF_I32, 2, (size_t[]){5, 8}, NULL);
    clf_launch *launch = launch_source(
        fleet, "kernel void k(global int *dst) { dst[get_global_id(0) + 8] = 1; }", 24);
    clf_launch_out(launch, "dst", dst);
    clf_joint *joint = clf_joint_new(fleet, launch, NULL);
    assert_int_equal(clf_joint_grain(joint), 8);
    clf_joint_release(joint);
    clf_launch_release(launch);
    clf_array_release(dst);
    clf_fleet_release(fleet);
}

static void a_locale_with_a_decimal_comma_changes_nothing(void **state) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    clf_fleet *fleet = open_fleet("auto", false, "");
    clf_array *dst = floats(fleet, false);
    clf_kernel *kernel = clf_kernel_from_source(
        fleet, "kernel void k(global float *dst, float n) { dst[0] = n; dst[1] = N; }", NULL,
        "-DN=0.04f", NULL);
    clf_launch *launch = clf_launch_new(kernel, 1, (size_t[]){1}, NULL);
    clf_launch_out(launch, "dst", dst);
    clf_launch_number(launch, "n", 0.04);
    run_launch(fleet, launch, CLF_USAGE_TILES);
    setlocale(LC_ALL, "C");
    assert_memory_equal(clf_array_read(dst, NULL), ((float[]){0.04F, 0.04F}), 2 * sizeof(float));
    clf_launch_release(launch);
    clf_kernel_release(kernel);
    clf_array_release(dst);
    clf_fleet_release(fleet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_are_described_through_typedefs_on_every_driver),
        cmocka_unit_test(a_setters_first_error_surfaces_at_submit),
        cmocka_unit_test(a_launch_is_changed_between_jobs_and_resident_data_stays_put),
        cmocka_unit_test(an_empty_range_gives_zeros),
        cmocka_unit_test(a_cpu_works_in_place_only_if_that_is_safe),
        cmocka_unit_test(a_launch_that_runs_unsplit_warns_once),
        cmocka_unit_test(a_failure_marks_an_output_whose_memory_was_wrapped_twice),
        cmocka_unit_test(a_view_is_not_overrun_even_into_an_array_that_is_given_too),
        cmocka_unit_test(processes_cut_between_a_writers_rows_though_the_first_is_skipped),
        cmocka_unit_test(a_locale_with_a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
