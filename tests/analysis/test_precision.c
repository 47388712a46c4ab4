/* Idioms whose footprints must be tight, and launches that must not be split. No device is used. */
#include "../slicer/slicing.h"
#include "analysis/verdict.h"

#include <stdio.h>

#define SIDE 64
#define ELEMENTS ((size_t)SIDE * SIDE)

/* The kernel reads `a` and updates `b`, which each have SIDE rows of SIDE floats. */
typedef struct {
    const char *body;
    size_t global[2], local[2];
} idiom;

static clf_verdict *judge(idiom kernel) {
    char source[2048];
    snprintf(source, sizeof source,
             "#define N %d\nkernel void k(global const float *a, global float *b) {\n"
             "int x = get_global_id(0), y = get_global_id(1); %s }",
             SIDE, kernel.body);
    clf_slice *slice = slice_of(source, SPIR64);
    const clf_call_argument arguments[2] = {0};
    const clf_pointer_facts pointers[] = {{0, 0, 4 * ELEMENTS}, {1, 0, 4 * ELEMENTS}};
    const clf_array_facts arrays[] = {{4 * ELEMENTS, .is_shiftable = true},
                                      {4 * ELEMENTS, .is_output = true, .is_shiftable = true}};
    clf_launch_facts facts = {
        {kernel.global[1] ? 2 : 1, .argument_count = 2, arguments, 1, (const clf_slice *[]){slice}},
        pointers,
        2,
        arrays,
        .axis = kernel.global[1] ? 1 : 0};
    for (unsigned d = 0; d < 3; d++) {
        facts.call.global[d] = d < 2 ? clf_max(kernel.global[d], 1) : 1;
        facts.grains[d] = d < 2 ? clf_max(kernel.local[d], 1) : 1;
        facts.call.local[d] = kernel.local[0] ? facts.grains[d] : 0;
    }
    clf_verdict *verdict = clf_verdict_find(&facts);
    assert_non_null(verdict);
    assert_null(verdict->obstacle);
    free(slice);
    return verdict;
}

static size_t elements_of(const clf_verdict *verdict, unsigned array, size_t unit) {
    clf_region region =
        clf_partition_touched(&verdict->arrays[array].partition, (clf_range){unit, unit + 1});
    return clf_region_size(&region) / 4;
}

/* The counts are the most elements that the first unit, or the middle one, is given. Returns
 * whether `b` needs no upload. */
static bool assert_tight(idiom kernel, size_t of_a, size_t of_b) {
    clf_verdict *verdict = judge(kernel);
    if (!verdict->is_split)
        fail_msg("this is not split: %s", kernel.body);
    for (unsigned i = 0; i < 2; i++) {
        assert_int_equal(verdict->arrays[i].partition.overrun_count, 0);
        assert_int_equal(clf_max(elements_of(verdict, i, 0),
                                 elements_of(verdict, i, verdict->unit_count / 2 + 1)),
                         i ? of_b : of_a);
    }
    bool is_filled = verdict->arrays[1].partition.is_filled;
    clf_verdict_free(verdict);
    return is_filled;
}

static void every_kind_of_border_takes_only_its_halo(void **state) {
    static const char *const rows[] = {
        "int r = clamp(y + j, 0, N - 1);",
        "int r = (y + j + N) % N;",
        "int r = y + j; if (r < 0) r = -r; if (r >= N) r = 2 * N - 2 - r;",
        "int r = y + j; while (r < 0 || r >= N) r = r < 0 ? -r : 2 * N - 2 - r;",
        "uint r = y + j; if (r >= N) continue;",
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        char body[256];
        snprintf(body, sizeof body,
                 "float s = 0; for (int j = -2; j <= 2; j++) { %s s += a[r * N + x]; }"
                 "b[y * N + x] = s;",
                 rows[i]);
        assert_true(assert_tight((idiom){body, .global = {SIDE, SIDE}}, 5UL * SIDE, SIDE));
    }
}

static void a_flat_id_that_is_divided_and_put_together_again_is_followed(void **state) {
    assert_true(
        assert_tight((idiom){"int c = x % 10, r = x / 10 % 20, z = x / 200; if (z >= 20) return;"
                             "b[(z * 20 + r) * 10 + c] = a[(max(z - 1, 0) * 20 + r) * 10 + c];",
                             {ELEMENTS},
                             .local = {32}},
                     32, 32));
    assert_false(
        assert_tight((idiom){"int i = x / 8 * 16 + x % 8; b[i] = b[i + 8]; b[i + 8] = a[x];",
                             .global = {ELEMENTS / 2}},
                     8, 16));
}

static void a_pivot_row_may_lie_among_the_rows_that_are_updated(void **state) {
    assert_false(assert_tight((idiom){"if (x != 20) for (int j = 0; j < N; j++)"
                                      "    b[x * N + j] -= a[x] * b[20 * N + j];",
                                      .global = {SIDE}},
                              1, 2UL * SIDE));
}

static void groups_that_overlap_write_only_where_their_flag_was_set(void **state) {
    assert_tight(
        (idiom){"int l = get_local_id(0), first = get_group_id(0) * 58 - 3;"
                "int low = first < 0 ? -first : 0, high = min(N * N - 1 - first, 63); bool is_new;"
                "float v = l >= low && l <= high ? a[first + l] : 0;"
                "for (int t = 0; t < 3; t++) {"
                "    is_new = false;"
                "    if (l > t && l < 63 - t && l >= low && l <= high) { is_new = true; v /= 2; }"
                "    barrier(CLK_LOCAL_MEM_FENCE); }"
                "if (is_new) b[first + l] = v;",
                {71UL * 64},
                .local = {64}},
        64, 58);
}

static void a_store_on_both_sides_of_a_test_of_data_is_sure(void **state) {
    assert_true(assert_tight(
        (idiom){"if (a[x] > 0) b[x] = sqrt(a[x]); else b[x] = exp(a[x]);", .global = {ELEMENTS}}, 1,
        1));
    assert_false(assert_tight((idiom){"if (a[x] > 0) b[x] = a[x];", .global = {ELEMENTS}}, 1, 1));
}

static void each_kind_of_conflict_is_named(void **state) {
    static const struct {
        const char *body;
        clf_conflict conflict;
    } cases[] = {
        {"b[(int)a[x]] = x;", CLF_CONFLICT_SCATTERED},
        {"b[x] = a[x]; b[min(x + 1, N * N - 1)] = a[0];", CLF_CONFLICT_OVERLAP},
        {"b[x] = b[max(x - 1, 0)] + a[x];", CLF_CONFLICT_DEPENDENCE},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        clf_verdict *verdict = judge((idiom){cases[i].body, .global = {ELEMENTS}});
        assert_false(verdict->is_split);
        assert_int_equal(verdict->conflict, cases[i].conflict);
        assert_int_equal(verdict->culprit, 1);
        clf_verdict_free(verdict);
    }
}

/* Returns 0 if none can be chosen. */
static size_t local_size_for(const char *body) {
    char source[1024];
    snprintf(source, sizeof source,
             "kernel void k(global int *a) { int l = get_local_id(0); %s a[l] = t[0]; }", body);
    clf_slice *slice = slice_of(source, SPIR64);
    const clf_call call = {
        1, {ELEMENTS, 1, 1}, .slice_count = 1, .slices = (const clf_slice *[]){slice}};
    size_t local[3];
    bool is_chosen = clf_choose_local_size(&call, 256, local);
    free(slice);
    return is_chosen ? local[0] : 0;
}

static void only_a_sure_overrun_of_local_memory_makes_groups_smaller(void **state) {
    assert_int_equal(local_size_for("local int t[64]; t[l] = a[l];"), 64);
    assert_int_equal(local_size_for("local int t[64]; t[63 - l] = a[l];"), 64);
    assert_int_equal(
        local_size_for("local int t[256]; t[l] = a[l];"
                       "for (int s = 1; s < 256; s *= 2) { barrier(CLK_LOCAL_MEM_FENCE);"
                       "    if (l * l % (4 * s * s) == 0) t[l] += t[l + s]; }"),
        256);
    assert_int_equal(
        local_size_for("local int t[256]; if (a[l]) t[l] = 1;"
                       "for (int s = 1; s < 256; s *= 2) { barrier(CLK_LOCAL_MEM_FENCE);"
                       "    if (l % (2 * s) == 0) t[l] += t[l + s]; }"),
        256);
    assert_int_equal(local_size_for("local int t[16]; t[a[l]] = 1;"), 256);
    assert_int_equal(local_size_for("local int t[1024]; t[16 * l + (a[l] & 15)] = 1;"), 0);
}

static void a_kernel_past_the_budget_is_given_up(void **state) {
    char source[1024];
    char *at = stpcpy(source, "kernel void k(global int *a) {");
    for (int depth = 0; depth < CLF_MAX_LOOP_DEPTH; depth++)
        at += sprintf(at, "for (int i%d = 1; i%d < 1000; i%d *= 2)", depth, depth, depth);
    stpcpy(at, "a[i0 + i11]++; }");
    clf_slice *slice = slice_of(source, SPIR64);
    const clf_call call = {1, {2, 1, 1}, .slice_count = 1, .slices = (const clf_slice *[]){slice}};
    clf_footprint footprint;
    clf_footprint_find(&call, (clf_cut){0, 1}, &footprint);
    assert_contains(footprint.obstacle, "budget");
    clf_footprint_clear(&footprint);
    free(slice);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_border_takes_only_its_halo),
        cmocka_unit_test(a_flat_id_that_is_divided_and_put_together_again_is_followed),
        cmocka_unit_test(a_pivot_row_may_lie_among_the_rows_that_are_updated),
        cmocka_unit_test(groups_that_overlap_write_only_where_their_flag_was_set),
        cmocka_unit_test(a_store_on_both_sides_of_a_test_of_data_is_sure),
        cmocka_unit_test(each_kind_of_conflict_is_named),
        cmocka_unit_test(only_a_sure_overrun_of_local_memory_makes_groups_smaller),
        cmocka_unit_test(a_kernel_past_the_budget_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
