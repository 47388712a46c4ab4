/* What products accept and refuse, and what they copy and allocate. */
#include "compiler.h"
#include "products.h"
#include "spy.h"

#include <math.h>

static clf_array *new_matrix(clf_fleet *fleet, clf_type type, size_t rows, size_t columns) {
    return clf_array_new(fleet, type, 2, (size_t[]){rows, columns}, NULL);
}

static void release_all(clf_fleet *fleet, clf_array **arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        clf_array_release(arrays[i]);
    clf_fleet_release(fleet);
}

static void run_and_release(clf_fleet *fleet, clf_launch *launch) {
    run_launch(fleet, launch, CLF_USAGE_TILES);
    clf_launch_release(launch);
}

static void a_small_product_is_exact_and_infinities_stay_in_their_rows(void **state) {
    float a[] = {1, 2, 3, 4, 5, 6, INFINITY, 0, 0}, b[] = {7, -8, 9, 10, 11, 12}, c[6];
    const float expected[] = {58, 48, 139, 90, INFINITY, -INFINITY};
    static const char *const shapes[] = {"", "gpu", "plain"};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        clf_fleet *fleet = open_fleet("0", false, shapes[i]);
        clf_array *m[] = {
            clf_array_wrap(fleet, a, CLF_F32, 2, (size_t[]){3, 3}, NULL),
            clf_array_wrap(fleet, b, CLF_F32, 2, (size_t[]){3, 2}, NULL),
            clf_array_wrap(fleet, memset(c, 0, sizeof c), CLF_F32, 2, (size_t[]){3, 2}, NULL)};
        run_and_release(fleet, clf_matmul(m[0], m[1], m[2], NULL));
        assert_memory_equal(c, expected, sizeof c);
        release_all(fleet, m, COUNT(m));
    }
}

static void wrong_shapes_and_types_are_refused(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    clf_array *m[] = {new_matrix(fleet, CLF_F32, 3, 4),
                      new_matrix(fleet, CLF_F32, 4, 5),
                      new_matrix(fleet, CLF_F32, 3, 5),
                      new_matrix(fleet, CLF_F64, 4, 5),
                      new_matrix(fleet, CLF_I32, 4, 4),
                      new_matrix(fleet, CLF_F32, 4, 4),
                      clf_array_new(fleet, CLF_F32, 1, (size_t[]){4}, NULL)};
    clf_error *error = NULL;
    assert_null(clf_matmul(m[1], m[0], m[2], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`a` is (4, 5) and `b` is (3, 4)");
    assert_null(clf_matmul(m[0], m[1], m[5], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT,
                 "`c` is (4, 4), but the product of (3, 4) and (4, 5) is (3, 5)");
    assert_null(clf_matmul(m[0], m[3], m[2], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`b` is f64, but `c` is f32");
    assert_null(clf_matmul(m[4], m[4], m[4], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "f32 or f64, not i32");
    assert_null(clf_matmul(m[5], m[5], m[5], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`a` and `c` overlap");
    assert_null(clf_matmul(m[0], m[6], m[2], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "2 axes, and `b` has 1");
    assert_null(clf_matmul(m[0], NULL, m[2], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`b` is NULL");
    assert_null(clf_gemm(CLF_COLUMN_MAJOR, 0, 0, 3, 5, 4, 1, m[0], 2, m[1], 4, 0, m[2], 3, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`lda` is 2, and must be at least 3");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, 3, 5, 4, 1, m[0], 4, m[1], 6, 0, m[2], 5, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`b` has 20 elements, too few");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, 3, 5, 4, 1, m[0], SIZE_MAX / 2 + 3, m[1], 5, 0, m[2],
                         5, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`a` has 12 elements, too few");
    assert_null(
        clf_gemm((clf_matrix_layout)101, 0, 0, 3, 5, 4, 1, m[0], 4, m[1], 5, 0, m[2], 5, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "101 is not a layout");
    release_all(fleet, m, COUNT(m));
}

static void streams_are_refused_where_they_cannot_go_in_order(void **state) {
    clf_fleet *fleet = open_fleet("0", false, "");
    const size_t shape[] = {4, 4};
    clf_array *m[] = {new_matrix(fleet, CLF_F32, 4, 4), new_matrix(fleet, CLF_F32, 4, 4),
                      clf_array_from_reader(fleet, read_tape, NULL, 1, CLF_F32, 2, shape, NULL),
                      clf_array_to_writer(fleet, write_tape, NULL, 1, CLF_F32, 2, shape, NULL)};
    clf_error *error = NULL;
    assert_null(clf_matmul(m[0], m[2], m[1], &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "`b` cannot be a stream");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 1, 0, 4, 4, 4, 1, m[2], 4, m[0], 4, 0, m[1], 4, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "read across its rows");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, 4, 4, 4, 1, m[0], 4, m[1], 4, 1, m[3], 4, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "beta is not 0");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, 4, 3, 4, 1, m[0], 4, m[1], 4, 0, m[3], 4, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "gaps");
    assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, 3, 4, 4, 1, m[0], 4, m[1], 4, 0, m[3], 4, &error));
    assert_error(&error, CLF_ERROR_ARGUMENT, "only a part of it");
    release_all(fleet, m, COUNT(m));
}

#define SIDE ((size_t)150)
#define CUT ((size_t)37)

/* The update in a blocked LU: the lower right block, less the product of those to its left and
 * above it. The numbers are whole, so the sums are exact. */
static void blocks_of_one_matrix_can_be_all_three(void **state) {
    static float start[SIDE * SIDE], expected[SIDE * SIDE];
    uint64_t seed = 1;
    for (size_t i = 0; i < SIDE * SIDE; i++)
        start[i] = expected[i] = (float)pick(&seed, 0, 18) - 9;
    for (size_t i = CUT * SIDE; i < SIDE * SIDE; i++)
        for (size_t k = 0; i % SIDE >= CUT && k < CUT; k++)
            expected[i] -= start[i - i % SIDE + k] * start[k * SIDE + i % SIDE];
    for (unsigned turn = 0; turn < 8; turn++) {
        clf_fleet *fleet = open_fleet("all", turn & 1, "");
        clf_fleet_device_memory(fleet, turn & 2 ? sizeof start / 10 : 0);
        clf_array *all = (turn & 4 ? clf_array_resident : clf_array_new)(
            fleet, CLF_F32, 1, (size_t[]){SIDE * SIDE}, NULL);
        memcpy(clf_array_write(all, NULL), start, sizeof start);
        const size_t firsts[] = {CUT * SIDE, CUT, CUT * SIDE + CUT, CUT * SIDE + CUT - 1},
                     rest = SIDE - CUT;
        clf_array *m[] = {NULL, NULL, NULL, NULL, all};
        for (size_t i = 0; i < COUNT(firsts); i++)
            m[i] = clf_array_view(all, firsts[i], SIDE * SIDE - firsts[i], NULL);
        clf_error *error = NULL;
        assert_null(clf_gemm(CLF_ROW_MAJOR, 0, 0, rest, rest, CUT, -1, m[0], SIDE, m[1], SIDE, 1,
                             m[3], SIDE, &error));
        assert_error(&error, CLF_ERROR_ARGUMENT, "`a` and `c` overlap");
        clf_launch *launch = clf_gemm(CLF_ROW_MAJOR, 0, 0, rest, rest, CUT, -1, m[0], SIDE, m[1],
                                      SIDE, 1, m[2], SIDE, NULL);
        clf_launch_tile(launch, 20);
        run_and_release(fleet, launch);
        assert_memory_equal(clf_array_read(all, NULL), expected, sizeof expected);
        release_all(fleet, m, COUNT(m));
    }
}

/* B is several of the parts in which lanes share its upload. */
static void each_matrix_crosses_once_if_there_is_room(void **state) {
    const size_t m = 2048, n = 1100, k = 2100;
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *all[] = {new_matrix(fleet, CLF_F32, m, k), new_matrix(fleet, CLF_F32, k, n),
                        new_matrix(fleet, CLF_F32, m, n)};
    float *a = memset(clf_array_write(all[0], NULL), 0, 4 * m * k),
          *b = clf_array_write(all[1], NULL);
    for (size_t i = 0; i < m; i++)
        a[i * k + i + k - m] = 1;
    for (size_t i = 0; i < k * n; i++)
        b[i] = (float)i;
    clf_launch *launch = clf_matmul(all[0], all[1], all[2], NULL);
    clf_launch_tile(launch, 200);
    clf_job *job = clf_submit(launch, NULL);
    assert_memory_equal(clf_array_read(all[2], NULL), b + (k - m) * n, 4 * m * n);
    assert_int_equal((size_t)clf_job_usage(job, 0, CLF_USAGE_BYTES_IN), 4 * (m * k + k * n));
    assert_int_equal(finish(fleet, job, CLF_USAGE_BYTES_OUT), 4 * m * n);
    clf_launch_release(launch);
    release_all(fleet, all, COUNT(all));
}

/* Each tile sends back the sums of its runs, and C never goes to the device. */
static void a_small_c_from_long_factors_is_cut_along_its_terms(void **state) {
    const size_t m = 9, n = 5, runs = 100;
    clf_fleet *fleet = open_fleet("0", true, "");
    product call = {CLF_F32, .m = m, .n = n, .k = 1024 * runs - 7, .alpha = 1, .beta = 2};
    fill_product(&call, &(uint64_t){1});
    char *expected = fused_product(&call);
    clf_array *all[3];
    for (size_t i = 0; i < COUNT(all); i++)
        all[i] = clf_array_wrap(fleet, call.matrices[i].data, CLF_F32, 1,
                                &call.matrices[i].elements, NULL);
    clf_launch *launch = clf_gemm(CLF_ROW_MAJOR, 0, 0, m, n, call.k, 1, all[0], call.k, all[1], n,
                                  2, all[2], n, NULL);
    clf_launch_tile(launch, 4);
    clf_job *job = clf_submit(launch, NULL);
    assert_memory_equal(clf_array_read(all[2], NULL), expected, 4 * m * n);
    assert_int_equal((size_t)clf_job_usage(job, 0, CLF_USAGE_TILES), runs / 4);
    assert_int_equal((size_t)clf_job_usage(job, 0, CLF_USAGE_BYTES_IN), 4 * (m + n) * call.k);
    assert_int_equal(finish(fleet, job, CLF_USAGE_BYTES_OUT), 4 * m * n * runs);
    clf_launch_release(launch);
    release_all(fleet, all, COUNT(all));
    free(expected);
    clear_product(&call);
}

/* The devices' lanes end their tiles in any order. */
static void runs_from_several_devices_are_added_in_order(void **state) {
    uint64_t seed = 1;
    for (unsigned turn = 0; turn < 4; turn++) {
        product call = {turn & 1 ? CLF_F64 : CLF_F32,
                        turn & 2 ? CLF_COLUMN_MAJOR : CLF_ROW_MAJOR,
                        {turn == 1, turn == 2},
                        .m = turn ? 7 : 70,
                        .n = turn ? 1 : 66,
                        .k = turn ? 140000 : 9000,
                        .alpha = turn < 2 ? -0.75 : 1,
                        .beta = turn % 3 ? 1.5 : 0,
                        .gaps = {turn, 0, 3}};
        fill_product(&call, &seed);
        char *expected = fused_product(&call);
        clf_fleet *fleet = open_fleet("0,1", true, turn == 1 ? "gpu" : "");
        manner how = {.tile = turn, .repeats = 1};
        assert_same_product(&call, run_product(fleet, &call, how), expected);
        clf_fleet_release(fleet);
        free(expected);
        clear_product(&call);
    }
}

static void a_chain_of_resident_products_stays_on_the_device(void **state) {
    const size_t n = 100;
    clf_fleet *fleet = open_fleet("0", true, "");
    clf_array *m[3];
    for (size_t i = 0; i < COUNT(m); i++)
        m[i] = clf_array_resident(fleet, CLF_F32, 2, (size_t[]){n, n}, NULL);
    float *shift = clf_array_write(m[0], NULL), *values = clf_array_write(m[1], NULL);
    for (size_t i = 0; i < n * n; i++) {
        shift[i] = i % n == (i / n + 1) % n ? 1 : 0;
        values[i] = (float)i;
    }
    for (size_t turn = 0; turn < 6; turn++) {
        clf_launch *launch = clf_matmul(m[0], m[1 + turn % 2], m[2 - turn % 2], NULL);
        assert_int_equal(run_launch(fleet, launch, CLF_USAGE_BYTES_IN), turn ? 0 : 8 * n * n);
        clf_launch_release(launch);
    }
    const float *result = clf_array_read(m[1], NULL);
    for (size_t i = 0; i < n * n; i++)
        assert_int_equal(result[i], (i + 6 * n) % (n * n));
    release_all(fleet, m, COUNT(m));
}

static void a_tenth_of_the_smallest_matrix_is_memory_enough(void **state) {
    static const char *const shapes[] = {"", "gpu"};
    uint64_t seed = 1;
    product call = {CLF_F32, .m = 260, .n = 250, .k = 1100, .alpha = 1, .beta = 1};
    fill_product(&call, &seed);
    size_t limit = call.m * call.n * 4 / 10;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        clf_fleet *fleet = open_fleet("0", true, shapes[i]);
        clf_fleet_device_memory(fleet, limit);
        spy_reset(false);
        char *result = run_product(fleet, &call, (manner){0});
        assert_in_range(spy_read().peak_bytes, limit / 10, limit);
        assert_product(&call, result);
        free(result);
        clf_fleet_release(fleet);
    }
    clear_product(&call);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_product_is_exact_and_infinities_stay_in_their_rows),
        cmocka_unit_test(wrong_shapes_and_types_are_refused),
        cmocka_unit_test(streams_are_refused_where_they_cannot_go_in_order),
        cmocka_unit_test(blocks_of_one_matrix_can_be_all_three),
        cmocka_unit_test(each_matrix_crosses_once_if_there_is_room),
        cmocka_unit_test(a_small_c_from_long_factors_is_cut_along_its_terms),
        cmocka_unit_test(runs_from_several_devices_are_added_in_order),
        cmocka_unit_test(a_chain_of_resident_products_stays_on_the_device),
        cmocka_unit_test(a_tenth_of_the_smallest_matrix_is_memory_enough),
    };
    return cmocka_run_group_tests(tests, hold_compilers, release_compilers);
}
