#include "workload.h"

#include <stdio.h>

#define ITEMS WORKLOAD_ITEMS
#define BINS 16

/* The typedef makes a device run a kernel in order to describe this one. */
static const char source[] =
    "typedef uint word;\n"
    "kernel void k(global const word *in, global const uint *table, global uint *total,\n"
    "              global uint *out, global uint *counts) {\n"
    "    size_t i = get_global_id(0), last = get_global_size(0) - 1;\n"
    "    uint x = in[i ? i - 1 : 0] + 3 * in[min(i + 1, last)] + table[in[i] % 16];\n"
    "    total[i] = 5 * total[i] + x;\n"
    "    out[i] += x;\n"
    "    atomic_inc(counts + x % 16);\n"
    "}\n";

typedef struct {
    uint32_t in[ITEMS], table[BINS], start[ITEMS], total[ITEMS], out[ITEMS], counts[BINS];
    tape tapes[4];
    clf_array *arrays[6];
} data;

enum {
    IN,
    START,
    TOTAL,
    OUT,
    TABLE,
    COUNTS
};

static void note_warning(void *user, const char *message) {
    workload *w = user;
    if (!w->warnings++)
        snprintf(w->warning, sizeof w->warning, "%s", message);
}

static clf_launch *make_launch(workload *w, clf_fleet *fleet, data *d) {
    uint32_t *values[] = {d->in, d->start, d->total, d->out};
    for (int i = IN; i <= OUT; i++) {
        array_plan plan = {w->kept, CLF_U32, 1, (size_t[]){ITEMS}, .is_output = i > START};
        d->tapes[i].data = (char *)values[i];
        d->arrays[i] = keep(fleet, &d->tapes[i], plan, &w->error);
    }
    d->arrays[TABLE] = clf_array_wrap(fleet, d->table, CLF_U32, 1, (size_t[]){BINS}, &w->error);
    d->arrays[COUNTS] = clf_array_wrap(fleet, d->counts, CLF_U32, 1, (size_t[]){BINS}, &w->error);
    clf_kernel *kernel = clf_kernel_from_source(fleet, source, NULL, NULL, &w->error);
    clf_launch *launch = clf_launch_new(kernel, 1, (size_t[]){ITEMS}, &w->error);
    clf_kernel_release(kernel);
    clf_launch_local(launch, (size_t[]){8});
    clf_launch_in(launch, "in", d->arrays[IN]);
    clf_launch_in(launch, "table", d->arrays[TABLE]);
    clf_launch_in(launch, "total", d->arrays[w->kept == STREAMED ? START : TOTAL]);
    clf_launch_out(launch, "total", d->arrays[TOTAL]);
    clf_launch_out(launch, "out", d->arrays[OUT]);
    clf_launch_out(launch, "counts", d->arrays[COUNTS]);
    clf_launch_sum(launch, "counts");
    clf_launch_tile(launch, w->tile);
    return launch;
}

static void check(const workload *w, const data *d, const uint32_t *total, const uint32_t *out) {
    uint32_t counts[BINS] = {0};
    for (size_t i = 0; i < ITEMS; i++) {
        uint32_t x =
            d->in[i ? i - 1 : 0] + 3 * d->in[i + 1 < ITEMS ? i + 1 : i] + d->table[d->in[i] % BINS];
        uint32_t once = 5 * d->start[i] + x;
        assert_int_equal(total[i], w->kept == RESIDENT ? 5 * once + x : once);
        assert_int_equal(out[i], x);
        counts[x % BINS]++;
    }
    assert_memory_equal(d->counts, counts, sizeof counts);
    for (size_t i = 0; w->kept == STREAMED && i < COUNT(d->tapes); i++) {
        assert_int_equal(d->tapes[i].rows_moved, ITEMS);
        assert_int_equal(d->tapes[i].jumps, 0);
    }
}

static void run_jobs(workload *w, clf_fleet *fleet, const clf_launch *launch) {
    clf_job *first = clf_submit(launch, &w->error);
    clf_job *second = w->kept == RESIDENT ? clf_submit(launch, &w->error) : NULL;
    bool ok = clf_job_wait(first, &w->error);
    if (second) {
        bool second_ok = clf_job_wait(second, &w->error);
        assert_true(ok || !second_ok);
    }
    for (unsigned i = 0; i < clf_fleet_device_count(fleet); i++)
        w->failures += (size_t)clf_job_usage(first, i, CLF_USAGE_FAILURES);
    for (unsigned i = 0; i < COUNT(w->steps); i++)
        w->steps[i] = (size_t)clf_job_usage(first, i, CLF_USAGE_STEPS);
    clf_job_release(first);
    clf_job_release(second);
}

void run_workload_on(clf_fleet *fleet, workload *w) {
    data *d = allocate(sizeof *d);
    uint64_t seed = w->seed;
    for (size_t i = 0; i < ITEMS; i++) {
        d->table[i % BINS] = d->in[i] = (uint32_t)pick(&seed, 0, UINT32_MAX);
        d->out[i] = d->total[i] = d->start[i] = (uint32_t)pick(&seed, 0, UINT32_MAX);
    }
    clf_launch *launch = make_launch(w, fleet, d);
    run_jobs(w, fleet, launch);
    bool in_memory = w->kept != STREAMED;
    const uint32_t *total = in_memory ? clf_array_read(d->arrays[TOTAL], &w->error) : d->total;
    const uint32_t *out = in_memory ? clf_array_read(d->arrays[OUT], &w->error) : d->out;
    if (!w->error)
        check(w, d, total, out);
    clf_launch_release(launch);
    for (size_t i = 0; i < COUNT(d->arrays); i++)
        clf_array_release(d->arrays[i]);
    free(d);
}

void run_workload(workload *w) {
    clf_fleet *fleet = clf_fleet_open(w->selector, &w->error);
    clf_fleet_on_warning(fleet, note_warning, w);
    clf_fleet_schedule(fleet, w->policy);
    clf_fleet_device_memory(fleet, w->memory);
    run_workload_on(fleet, w);
    clf_fleet_release(fleet);
}
