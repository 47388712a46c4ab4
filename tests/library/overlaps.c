#include "overlaps.h"

#include <pthread.h>
#include <stdio.h>

#define PAGE 4096
#define THREADS 6
#define ROUNDS 4
#define JOBS_AHEAD 4

static void abort_on_warning(void *user, const char *message) {
    print_error("%s\n", message);
    abort();
}

clf_fleet *open_strict_fleet(const char *selector, const char *kernels) {
    clf_fleet *fleet = open_fleet(selector, false, kernels);
    clf_fleet_on_warning(fleet, abort_on_warning, NULL);
    return fleet;
}

/* `*block` is set to what is to be freed. */
static void *place(overlap_plan plan, size_t bytes, void **block) {
    assert_int_equal(posix_memalign(block, PAGE, plan.offset + bytes), 0);
    return (char *)*block + plan.offset;
}

static clf_array *wrap_vector(clf_fleet *fleet, int32_t *data, size_t items) {
    return clf_array_wrap(fleet, data, CLF_I32, 1, &items, NULL);
}

static int32_t *random_integers(overlap_plan plan, size_t count, void **block) {
    int32_t *values = place(plan, count * sizeof *values, block);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        values[i] = (int32_t)pick(&seed, 0, 1 << 20);
    return values;
}

size_t square_matrix(clf_fleet *fleet, overlap_plan plan) {
    const size_t n = SQUARE_SIDE, shape[] = {n, n};
    void *blocks[2];
    float *a = place(plan, n * n * sizeof *a, &blocks[0]);
    float *c = place(plan, n * n * sizeof *c, &blocks[1]);
    uint64_t seed = 1;
    for (size_t i = 0; i < n * n; i++)
        a[i] = (float)pick(&seed, 0, 15); /* So that every sum is exact. */
    clf_array *in = clf_array_wrap(fleet, a, CLF_F32, 2, shape, NULL);
    clf_array *out = clf_array_wrap(fleet, c, CLF_F32, 2, shape, NULL);
    clf_launch *launch = clf_matmul(in, in, out, NULL);
    clf_launch_tile(launch, plan.tile);
    size_t copied = run_launch(fleet, launch, CLF_USAGE_BYTES_IN);
    for (size_t i = 0; !plan.is_dry_run && i < n * n; i++) {
        float sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += a[i / n * n + k] * a[k * n + i % n];
        assert_true(c[i] == sum);
    }
    clf_launch_release(launch);
    clf_array_release(out);
    clf_array_release(in);
    free(blocks[0]);
    free(blocks[1]);
    return copied;
}

static clf_launch *launch_subtraction(clf_fleet *fleet, second_input second) {
    char source[512];
    snprintf(source, sizeof source,
             "kernel void k(global const int *early, %s int *late, global int *out) {"
             "int i = get_global_id(0); out[i] = late[%s] - early[i]; %s }",
             second == READS_CONSTANT ? "constant"
             : second == MAY_STORE    ? "global"
                                      : "global const",
             second == READS_WHOLE ? "early[i] < 0 ? (uint)early[i] % get_global_size(0) : i" : "i",
             second == MAY_STORE ? "if (early[i] < 0) late[i] = 0;" : "");
    return launch_source(fleet, source, SLICE_ITEMS);
}

size_t subtract_slices(clf_fleet *fleet, overlap_plan plan, size_t shift, second_input second) {
    void *blocks[2];
    int32_t *a = random_integers(plan, SLICE_ITEMS + shift, &blocks[0]);
    int32_t *result = place(plan, SLICE_ITEMS * sizeof *result, &blocks[1]);
    clf_array *arrays[] = {wrap_vector(fleet, a, SLICE_ITEMS),
                           wrap_vector(fleet, a + shift, SLICE_ITEMS),
                           wrap_vector(fleet, result, SLICE_ITEMS)};
    clf_launch *launch = launch_subtraction(fleet, second);
    clf_launch_in(launch, "early", arrays[0]);
    clf_launch_in(launch, "late", arrays[1]);
    clf_launch_out(launch, "out", arrays[2]);
    clf_launch_tile(launch, plan.tile);
    size_t copied = 0;
    for (int round = 0; round < 2; round++) {
        memset(result, 0xff, SLICE_ITEMS * sizeof *result);
        copied += run_launch(fleet, launch, CLF_USAGE_BYTES_IN);
        for (size_t i = 0; !plan.is_dry_run && i < SLICE_ITEMS; i++)
            assert_int_equal(result[i], a[i + shift] - a[i]);
    }
    clf_launch_release(launch);
    for (size_t i = 0; i < COUNT(arrays); i++)
        clf_array_release(arrays[i]);
    free(blocks[0]);
    free(blocks[1]);
    return copied;
}

/* cmocka's assertions can't be made on other threads, so each keeps what it found. */
typedef struct {
    pthread_t thread;
    clf_fleet *fleet;
    int32_t *data;
    size_t items, grain;
    uint64_t seed;
    size_t copied, wrong;
    clf_error *error;
} summer;

static clf_job *submit_sum(summer *s, int64_t *expected) {
    size_t grains = s->items / s->grain, first = pick(&s->seed, 0, grains - 1);
    size_t begin = first * s->grain, end = pick(&s->seed, first + 1, grains) * s->grain;
    for (size_t i = begin; i < end; i++)
        *expected += s->data[i];
    clf_array *slice = wrap_vector(s->fleet, s->data + begin, end - begin);
    clf_launch *launch = clf_summarize(slice, CLF_STAT_SUM, CLF_SKIP_NOTHING, &s->error);
    clf_job *job = clf_submit(launch, &s->error);
    clf_launch_release(launch);
    clf_array_release(slice);
    return job;
}

static void collect_sum(summer *s, clf_job *job, int64_t expected) {
    int64_t sum = -1;
    clf_summary *summary = clf_job_summary(job, &s->error);
    s->wrong += !clf_summary_get(summary, CLF_STAT_SUM, CLF_I64, &sum, NULL) || sum != expected;
    for (unsigned i = 0; i < clf_fleet_device_count(s->fleet); i++)
        s->copied += (size_t)clf_job_usage(job, i, CLF_USAGE_BYTES_IN);
    clf_summary_release(summary);
    clf_job_release(job);
}

static void *sum_many(void *argument) {
    for (int round = 0; round < ROUNDS; round++) {
        clf_job *jobs[JOBS_AHEAD];
        int64_t expected[JOBS_AHEAD] = {0};
        for (int i = 0; i < JOBS_AHEAD; i++)
            jobs[i] = submit_sum(argument, &expected[i]);
        for (int i = 0; i < JOBS_AHEAD; i++)
            collect_sum(argument, jobs[i], expected[i]);
    }
    return NULL;
}

size_t sum_slices(clf_fleet **fleets, unsigned count, overlap_plan plan, size_t items,
                  size_t grain) {
    void *block;
    int32_t *data = random_integers(plan, items, &block);
    summer summers[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        summers[i] = (summer){
            .fleet = fleets[i % count], .data = data, .items = items, .grain = grain, .seed = i};
        assert_int_equal(pthread_create(&summers[i].thread, NULL, sum_many, &summers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(summers[i].thread, NULL);
    free(block);
    size_t copied = 0;
    for (unsigned i = 0; i < THREADS; i++) {
        assert_no_error(summers[i].error);
        assert_true(plan.is_dry_run || !summers[i].wrong);
        copied += summers[i].copied;
    }
    return copied;
}
