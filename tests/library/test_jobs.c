/* The order of jobs, and where their data goes. */
#include "reference.h"
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#define HEIGHT ((size_t)96)
#define WIDTH ((size_t)80)
#define ELEMENTS (HEIGHT * WIDTH)
#define BYTES (ELEMENTS * sizeof(float))
#define ARRAYS 4
#define SIGMA 4

static const size_t shape[] = {HEIGHT, WIDTH};

static clf_array *filled(clf_array *array, const float *values, size_t bytes) {
    clf_error *error = NULL;
    void *data = clf_array_write(array, &error);
    assert_no_error(error);
    memcpy(data, values, bytes);
    return array;
}

/* Random blurs between bands of a few arrays, all submitted at once, beside a model that runs them
 * in order. It makes no assertion until check_graph, so that any thread can run it. */
typedef struct {
    uint64_t seed;
    clf_array *arrays[ARRAYS];
    double model[ARRAYS][ELEMENTS];
    clf_error *error;
} graph;

static graph *new_graph(clf_fleet *fleet, uint64_t seed) {
    graph *g = allocate(sizeof *g);
    g->seed = seed;
    for (size_t i = 0; i < ARRAYS; i++) {
        float *values = random_floats(&g->seed, ELEMENTS);
        for (size_t j = 0; j < ELEMENTS; j++)
            g->model[i][j] = values[j] += (float)i;
        clf_array *array = (i ? clf_array_resident : clf_array_new)(fleet, CLF_F32, 2, shape, NULL);
        g->arrays[i] = filled(array, values, BYTES);
        free(values);
    }
    return g;
}

static void *run_graph(void *argument) {
    graph *g = argument;
    for (int round = 0; round < 60; round++) {
        size_t from = pick(&g->seed, 0, ARRAYS - 1);
        size_t to = (from + pick(&g->seed, 1, ARRAYS - 1)) % ARRAYS;
        size_t rows = pick(&g->seed, 1, HEIGHT / 2);
        size_t from_row = pick(&g->seed, 0, HEIGHT - rows),
               to_row = pick(&g->seed, 0, HEIGHT - rows);
        clf_border border = (clf_border)pick(&g->seed, 0, CLF_BORDER_CONSTANT);
        const double sigma[] = {SIGMA, SIGMA};

        clf_array *src = clf_array_view(g->arrays[from], from_row, rows, &g->error);
        clf_array *dst = clf_array_view(g->arrays[to], to_row, rows, &g->error);
        clf_launch *launch = clf_gaussian(src, dst, sigma, border, &g->error);
        clf_launch_tile(launch, pick(&g->seed, 0, 20));
        clf_job_release(clf_submit(launch, &g->error));
        clf_launch_release(launch);

        double *band = g->model[to] + to_row * WIDTH;
        memcpy(band, g->model[from] + from_row * WIDTH, rows * WIDTH * sizeof *band);
        reference_gaussian(band, 2, (size_t[]){rows, WIDTH}, sigma, border);
        float *changed = round % 10 ? NULL : clf_array_write(src, &g->error);
        if (changed)
            g->model[from][from_row * WIDTH] = changed[0] = 9;
        clf_array_release(src);
        clf_array_release(dst);
    }
    return NULL;
}

static void check_graph(graph *g) {
    for (size_t i = 0; i < ARRAYS; i++) {
        const float *values = clf_array_read(g->arrays[i], &g->error);
        assert_no_error(g->error);
        for (size_t j = 0; j < ELEMENTS; j++)
            assert_true(fabs(values[j] - g->model[i][j]) < 1e-4);
        clf_array_release(g->arrays[i]);
    }
    free(g);
}

static void jobs_on_overlapping_views_run_as_if_in_order(void **state) {
    /* The cap leaves room for slabs of only some of the arrays. */
    static const size_t caps[] = {0, 3 * BYTES};
    for (unsigned variant = 0; variant < 4; variant++) {
        clf_fleet *fleet = open_fleet("all", variant / 2, "");
        clf_fleet_device_memory(fleet, caps[variant % 2]);
        graph *graphs[3];
        pthread_t threads[COUNT(graphs)];
        for (size_t i = 0; i < COUNT(graphs); i++) {
            graphs[i] = new_graph(fleet, (size_t)10 * variant + i);
            assert_int_equal(pthread_create(&threads[i], NULL, run_graph, graphs[i]), 0);
        }
        for (size_t i = 0; i < COUNT(graphs); i++)
            pthread_join(threads[i], NULL);
        for (size_t i = 0; i < COUNT(graphs); i++)
            check_graph(graphs[i]);
        clf_fleet_release(fleet);
    }
}

static void resident_arrays_exchange_only_halos(void **state) {
    const size_t tall[] = {2000, WIDTH}, row_bytes = WIDTH * sizeof(float);
    clf_fleet *fleet = open_fleet("all", true, "");
    /* The adaptive schedule would also move them, if the devices' speeds made that pay. */
    clf_fleet_schedule(fleet, CLF_SCHEDULE_STATIC);
    clf_array *a = clf_array_resident(fleet, CLF_F32, 2, tall, NULL), *b = clf_array_like(a, NULL);
    size_t first =
        finish(fleet, submit_blur(a, b, SIGMA, CLF_BORDER_REFLECT, 0), CLF_USAGE_BYTES_IN);
    assert_true(first >= tall[0] * row_bytes);

    /* Each device takes 16 rows from each side, and the weights. */
    size_t halos = clf_fleet_device_count(fleet) * (32 * row_bytes + 256);
    for (int step = 0; step < 4; step++) {
        clf_job *job =
            submit_blur(step % 2 ? a : b, step % 2 ? b : a, SIGMA, CLF_BORDER_REFLECT, 0);
        assert_in_range(finish(fleet, job, step < 2 ? CLF_USAGE_BYTES_IN : CLF_USAGE_BYTES_OUT), 1,
                        halos);
    }
    clf_array_release(a);
    clf_array_release(b);
    clf_fleet_release(fleet);
}

static void a_cpu_copies_nothing_unless_forced(void **state) {
    float *in = allocate(BYTES), *out = allocate(BYTES);
    for (int copies = 0; copies < 2; copies++) {
        clf_fleet *fleet = open_fleet("cpu", copies, "");
        clf_array *src = clf_array_wrap(fleet, in, CLF_F32, 2, shape, NULL);
        clf_array *dst = clf_array_wrap(fleet, out, CLF_F32, 2, shape, NULL);
        clf_job *job = submit_blur(src, dst, SIGMA, CLF_BORDER_WRAP, 20);
        assert_int_equal(finish(fleet, job, CLF_USAGE_BYTES_IN) > 0, copies);
        job = submit_blur(src, dst, SIGMA, CLF_BORDER_WRAP, 20);
        assert_int_equal(finish(fleet, job, CLF_USAGE_BYTES_OUT), copies ? BYTES : 0);
        clf_array_release(src);
        clf_array_release(dst);
        clf_fleet_release(fleet);
    }
    free(in);
    free(out);
}

/* Large enough for several staging slots in a tile, and for a CPU to store past its cache. */
static void large_tiles_match_small_ones_at_any_alignment(void **state) {
    const size_t large[] = {2100, 2048}, count = large[0] * large[1];
    float *in = random_floats(&(uint64_t){21}, count + 3),
          *out = allocate((count + 5) * sizeof *out);
    float *expected = allocate(count * sizeof *expected);
    for (int run = 0; run < 3; run++) {
        clf_fleet *fleet = open_fleet(platform_selector(0), run == 2, "");
        clf_array *src = clf_array_wrap(fleet, in + 3, CLF_F32, 2, large, NULL);
        clf_array *dst = clf_array_wrap(fleet, run ? out + 5 : expected, CLF_F32, 2, large, NULL);
        memset(out, 0, (count + 5) * sizeof *out);
        clf_job *job = submit_blur(src, dst, SIGMA, CLF_BORDER_WRAP, run ? 2000 : 50);
        assert_int_equal(finish(fleet, job, CLF_USAGE_TILES), run ? 2 : 42);
        if (run)
            assert_memory_equal(out + 5, expected, count * sizeof *out);
        clf_array_release(src);
        clf_array_release(dst);
        clf_fleet_release(fleet);
    }
    free(expected);
    free(out);
    free(in);
}

static void the_last_release_waits_for_jobs_whatever_the_order(void **state) {
    float *in = random_floats(&(uint64_t){22}, ELEMENTS), *out = allocate(BYTES);
    clf_fleet *fleet = open_fleet("auto", true, "");
    clf_array *src = filled(clf_array_new(fleet, CLF_F32, 2, shape, NULL), in, BYTES);
    clf_array *dst = clf_array_wrap(fleet, out, CLF_F32, 2, shape, NULL);
    clf_fleet_release(fleet);
    clf_launch *launch = clf_gaussian(src, dst, (double[]){0, 0}, CLF_BORDER_REFLECT, NULL);
    clf_array_release(src);
    clf_array_release(dst);
    for (int i = 0; i < 300; i++)
        clf_job_release(clf_submit(launch, NULL));
    clf_launch_release(launch);
    assert_memory_equal(out, in, BYTES);
    free(in);
    free(out);
}

static void an_empty_array_is_a_job_with_no_tiles(void **state) {
    clf_fleet *fleet = open_fleet("auto", false, "");
    for (size_t height = 0; height < 2; height++) {
        clf_array *src = clf_array_new(fleet, CLF_U8, 2, (size_t[]){height, 1 - height}, NULL);
        clf_array *dst = clf_array_like(src, NULL);
        assert_int_equal(
            finish(fleet, submit_blur(src, dst, 1, CLF_BORDER_WRAP, 0), CLF_USAGE_TILES), 0);
        clf_array_release(src);
        clf_array_release(dst);
    }
    clf_fleet_release(fleet);
}

static void count_line(void *counts, clf_log_level level, const char *line) {
    if (strncmp(line, "job ", strlen("job ")) == 0)
        ((atomic_uint *)counts)[level]++;
}

static void the_log_gets_the_lines_up_to_its_level(void **state) {
    for (clf_log_level level = CLF_LOG_OFF; level <= CLF_LOG_DEBUG; level++) {
        atomic_uint counts[CLF_LOG_DEBUG + 1] = {0};
        clf_fleet *fleet = open_fleet("0", false, "");
        clf_array *src = clf_array_new(fleet, CLF_F32, 2, shape, NULL);
        clf_array *dst = clf_array_like(src, NULL);
        clf_fleet_on_log(fleet, level, count_line, counts);
        finish(fleet, submit_blur(src, dst, SIGMA, CLF_BORDER_REFLECT, 0), CLF_USAGE_TILES);
        for (clf_log_level each = CLF_LOG_INFO; each <= CLF_LOG_DEBUG; each++)
            assert_int_equal(counts[each] > 0, each <= level);

        unsigned before = counts[CLF_LOG_INFO];
        clf_fleet_on_log(fleet, level, NULL, NULL);
        finish(fleet, submit_blur(src, dst, SIGMA, CLF_BORDER_REFLECT, 0), CLF_USAGE_TILES);
        assert_int_equal(counts[CLF_LOG_INFO], before);
        clf_array_release(src);
        clf_array_release(dst);
        clf_fleet_release(fleet);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_on_overlapping_views_run_as_if_in_order),
        cmocka_unit_test(resident_arrays_exchange_only_halos),
        cmocka_unit_test(a_cpu_copies_nothing_unless_forced),
        cmocka_unit_test(large_tiles_match_small_ones_at_any_alignment),
        cmocka_unit_test(the_last_release_waits_for_jobs_whatever_the_order),
        cmocka_unit_test(an_empty_array_is_a_job_with_no_tiles),
        cmocka_unit_test(the_log_gets_the_lines_up_to_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
